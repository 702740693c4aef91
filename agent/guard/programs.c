#include "guard/programs.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/random.h"
#include "base/text.h"
#include "guard.skel.h"

DEFINE_CLEANUP(struct guard_bpf, guard_bpf__destroy)

_Static_assert((int)DESTINATION_LIMIT == PF_DESTINATION_LIMIT && (int)DESTINATION_PORT_LIMIT == PF_PORT_LIMIT,
	       "the programs hold every destination");

int programs_check_capabilities(void)
{
	static const struct {
		unsigned number;
		const char *name;
		bool implied_by_admin;
	} needed[] = {{CAP_BPF, "CAP_BPF", true},
		      {CAP_NET_ADMIN, "CAP_NET_ADMIN", false},
		      {CAP_PERFMON, "CAP_PERFMON", true}};
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return error_errno("cannot read the capabilities");

	const uint64_t held = (uint64_t)sets[1].effective << 32 | sets[0].effective;

	EACH (capability, needed)
		if (!(held >> capability->number & 1) &&
		    !(capability->implied_by_admin && held >> CAP_SYS_ADMIN & 1))
			return error_set(-EPERM,
					 "this process lacks %s. Run it as root, or give its container the "
					 "capabilities BPF, NET_ADMIN and PERFMON",
					 capability->name);
	return 0;
}

int programs_find_netns(uint64_t *cookie)
{
	CLEANUP(close) const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(*cookie);

	if (getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, cookie, &size) < 0)
		return error_set(-ENOSYS,
				 "this kernel has no network namespace cookies. Use a node image with "
				 "Linux 5.14 or later");
	return 0;
}

/* False if two words meet in a slot. */
static bool hash_last_words(struct pf_config *config)
{
	bool taken[1 << PF_SLOT_BITS] = {false};

	memset(config->last_words, 0, sizeof(config->last_words));
	for (size_t i = 0; i < config->destination_count; i++) {
		const __be32 word = config->destinations[i].address.words[3];
		const uint32_t slot = pf_slot(word, config->multiplier);

		if (TAKE_AND_SET(taken[slot], true) && config->last_words[slot] != word)
			return false;
		config->last_words[slot] = word;
	}
	return true;
}

static void fill_config(const struct programs_settings *settings, struct pf_config *config)
{
	config->host_netns_cookie = settings->host_netns;
	config->observe = settings->observe;
	config->destination_count = (uint32_t)settings->destinations.count;
	for (size_t i = 0; i < settings->destinations.count; i++) {
		const struct destination *from = &settings->destinations.items[i];
		struct pf_destination *to = &config->destinations[i];

		memcpy(&to->address, &from->address, sizeof(to->address));
		for (size_t port = 0; port < DESTINATION_PORT_LIMIT; port++)
			to->ports[port] = htons(from->ports[port]);
		to->proxied = i < settings->proxied_count;
	}
	/* Two words meet under at most 1 odd multiplier in 128, and there are at most 120 pairs, so this
	 * ends. */
	do
		config->multiplier = (uint32_t)random_below(UINT32_MAX) | 1;
	while (!hash_last_words(config));
}

static int load_object(const struct pf_config *config, const struct maps *maps, struct guard_bpf **result)
{
	CLEANUP(guard_bpf__destroy) struct guard_bpf *object = guard_bpf__open();

	if (!object)
		return error_errno("cannot open the embedded programs");
	object->rodata->config = *config;
	for (enum map_id id = 0; id < MAP_ID_COUNT; id++) {
		struct bpf_map *map = bpf_object__find_map_by_name(object->obj, maps_name(id));

		if (map && maps->at[id].open && bpf_map__reuse_fd(map, maps->at[id].fd) < 0)
			return error_errno("cannot use the pinned map %s", maps_name(id));
	}
	if (guard_bpf__load(object) < 0)
		return error_errno(
			"the kernel refused the programs, which need Linux 5.14 or later, with BPF allowed "
			"by seccomp and SELinux (PODFENCE_LIBBPF_LOG=1 shows why)");
	*result = TAKE(object);
	return 0;
}

static int copy_fd(int fd)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy < 0 ? error_errno("cannot copy a descriptor") : copy;
}

static int keep_maps(const struct guard_bpf *object, struct maps *maps)
{
	for (enum map_id id = 0; id < MAP_ID_COUNT; id++) {
		const struct bpf_map *map = bpf_object__find_map_by_name(object->obj, maps_name(id));

		if (map && !maps->at[id].open) {
			maps->at[id].fd = TRY(copy_fd(bpf_map__fd(map)));
			maps->at[id].open = true;
		}
	}
	return 0;
}

static int keep_program(const struct bpf_program *loaded, struct program *program)
{
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);

	if (bpf_obj_get_info_by_fd(bpf_program__fd(loaded), &info, &size) < 0)
		return error_errno("cannot ask about %s", bpf_program__name(loaded));
	*program = (struct program){TRY(copy_fd(bpf_program__fd(loaded))), info.id};
	return 0;
}

int programs_load(struct programs *result, const struct programs_settings *settings, struct maps *maps)
{
	CLEANUP(guard_bpf__destroy) struct guard_bpf *object = NULL;
	CLEANUP_DONE(programs_done) struct programs programs = {0};
	struct pf_config config = {.can_set_errno = true};

	if (!getenv("PODFENCE_LIBBPF_LOG"))
		libbpf_set_print(NULL);
	fill_config(settings, &config);
	/* Vendors backport, so the real program is the only honest test of a feature. */
	if (load_object(&config, maps, &object) < 0) {
		config.can_set_errno = false;
		TRY(load_object(&config, maps, &object));
	}
	TRY(keep_maps(object, maps));
	TRY(keep_program(object->progs.podfence_refuse4, &programs.refuse4));
	TRY(keep_program(object->progs.podfence_refuse6, &programs.refuse6));
	TRY(keep_program(object->progs.podfence_pass, &programs.pass));
	TRY(keep_program(object->progs.podfence_fence, &programs.fence));
	TRY(keep_program(object->progs.podfence_fence_ip, &programs.fence_ip));
	*result = TAKE_AND_SET(programs, (struct programs){0});
	return 0;
}

void programs_done(struct programs *programs)
{
	const struct program *all[] = {&programs->refuse4, &programs->refuse6, &programs->pass,
				       &programs->fence, &programs->fence_ip};

	EACH (program, all)
		if ((*program)->id)
			close((*program)->fd);
	*programs = (struct programs){0};
}
