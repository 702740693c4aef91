/* Picks a few fields out of an XML answer as it arrives, so that its size costs no memory. */
#pragma once

#include "base/json.h"

struct aws_xml;

/* `fields` are elements, each as "Parent/Name", and end with NULL. They must outlive the reader. Error/Code
 * and Error/Message are always picked. */
int aws_xml_new(const char *const fields[], struct aws_xml **xml);
void aws_xml_free(struct aws_xml *xml);
DEFINE_CLEANUP(struct aws_xml, aws_xml_free)

int aws_xml_feed(struct aws_xml *xml, const char *bytes, size_t size);
/* Gives a new object with "root", the first element's name, and for each field that was found an array of its
 * distinct values. */
int aws_xml_finish(struct aws_xml *xml, json_t **picked);

/* The first value of a field, or NULL. */
const char *aws_xml_first(const json_t *picked, const char *field);
