# EC2, IAM and STS answer in XML.
PACKAGES += expat
