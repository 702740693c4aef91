#include "model/cloud.h"

#include "base/file.h"
#include "base/text.h"

#define EVERY_CLOUD "169.254.169.254"
#define AWS_IPV6 "fd00:ec2::254"
#define GOOGLE_IPV6 "fd20:ce::254"
#define ORACLE_IPV6 "fd00:c1::a9fe:a9fe"
#define LINODE_IPV6 "fd00:a9fe:a9fe::1"
#define LINK_LOCAL_IPV6 "fe80::a9fe:a9fe"

/* Alibaba's and Scaleway's addresses can be pods' elsewhere, so an unknown cloud does not get them. */
static const struct cloud clouds[] = {
	{"aws", {{"sys_vendor", "Amazon EC2"}, {"bios_vendor", "Amazon EC2"}}, {AWS_IPV6}, false},
	{"azure",
	 {{"chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77"}},
	 {"168.63.129.16:80,32526"},
	 false},
	{"google", {{"product_name", "Google Compute Engine"}}, {GOOGLE_IPV6}, true},
	{"oracle", {{"chassis_asset_tag", "OracleCloud.com"}}, {ORACLE_IPV6}, false},
	{"alibaba", {{"product_name", "Alibaba Cloud ECS"}}, {"100.100.100.200"}, false},
	{"scaleway", {{"sys_vendor", "Scaleway"}}, {"169.254.42.42", "fd00:42::42"}, false},
	{"hetzner", {{"sys_vendor", "Hetzner"}}, {LINK_LOCAL_IPV6}, false},
	{"openstack",
	 {{"product_name", "OpenStack Nova"}, {"product_name", "OpenStack Compute"}},
	 {LINK_LOCAL_IPV6},
	 false},
	{"linode", {{"sys_vendor", "Linode"}, {"sys_vendor", "Akamai"}}, {LINODE_IPV6}, false},
	{"unknown", {{0}}, {AWS_IPV6, GOOGLE_IPV6, ORACLE_IPV6, LINODE_IPV6}, false},
};

static bool shows_signs(const struct cloud *cloud, const char *dmi_directory)
{
	EACH (sign, cloud->signs) {
		CLEANUP(free)
		char *path = sign->file ? text_format("%s/%s", dmi_directory, sign->file) : NULL;
		CLEANUP(free) char *value = NULL;

		if (path && file_read_value(path, &value) == 0 && text_after(value, sign->prefix))
			return true;
	}
	return false;
}

const struct cloud *cloud_choose(const char *name, const char *dmi_directory)
{
	EACH (cloud, clouds)
		if (text_equal(name, "auto") ? shows_signs(cloud, dmi_directory)
					     : text_equal(name, cloud->name))
			return cloud;
	return &clouds[ARRAY_SIZE(clouds) - 1];
}

int cloud_destinations(const struct cloud *cloud, const struct destinations *more,
		       struct destinations *result)
{
	struct destinations all = {0};

	TRY(destinations_add_text(&all, EVERY_CLOUD));
	EACH (text, cloud->destinations)
		if (*text)
			TRY(destinations_add_text(&all, *text));
	for (size_t i = 0; i < more->count; i++)
		TRY(destinations_add(&all, &more->items[i]));
	*result = all;
	return 0;
}
