/* Which pod is behind a veth? A forwarded packet has lost its socket, and NAT its source, so the fence
 * counts it by the device that it came in by, which no pod can forge. The API server then names the pod
 * whose address is routed there. This decides whose count it is, and never whether it may pass. */
#pragma once

#include "guard/devices.h"
#include "guard/maps.h"
#include "model/pod_facts.h"

/* Holds the device's counts back until its pod is named, or has been waited for long enough. */
int veths_expect(const struct maps *maps, int ifindex);
int veths_learn(const struct maps *maps, const struct devices *devices, const struct pod_facts *pod);
int veths_sweep(const struct maps *maps, const struct devices *devices);
