/* What each cloud's metadata service listens on. */
#pragma once

#include <stdbool.h>

#include "model/destination.h"

#define CLOUD_CHOICES "auto|aws|azure|google|oracle|alibaba|scaleway|hetzner|openstack|linode|unknown"
#define CLOUD_DMI_DIRECTORY "/sys/class/dmi/id"

enum { CLOUD_NAME_SIZE = 16 };

struct cloud {
	const char *name;
	/* Any one of these identifies it: a DMI file, and how its text starts. */
	struct {
		const char *file, *prefix;
	} signs[2];
	/* Besides 169.254.169.254. */
	const char *destinations[4];
	/* Its nodes often redirect pods to a metadata proxy. */
	bool may_proxy;
};

/* One of CLOUD_CHOICES; "auto" asks the machine's DMI files. */
const struct cloud *cloud_choose(const char *name, const char *dmi_directory);
/* The cloud's own destinations, followed by `more`. */
int cloud_destinations(const struct cloud *cloud, const struct destinations *more, struct destinations *all);
