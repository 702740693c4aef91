#include "rules/pod_security.h"

#include "base/list.h"
#include "base/text.h"
#include "base/words.h"
#include "rules/pod_spec.h"

static uint32_t fault_if(bool condition, enum pod_fault fault)
{
	return condition ? 1U << fault : 0;
}

/* A null is a field left out. */
static const json_t *given(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_null(value) ? NULL : value;
}

static bool is_unconfined(const json_t *profile)
{
	return profile && !IS_ONE_OF(JSON_TEXT(profile, "type"), "RuntimeDefault", "Localhost");
}

static uint32_t examine_selinux(const json_t *options)
{
	const char *type = JSON_TEXT_OR_EMPTY(options, "type");

	if (*JSON_TEXT_OR_EMPTY(options, "user") || *JSON_TEXT_OR_EMPTY(options, "role"))
		return 1U << FAULT_SELINUX;
	return fault_if(!IS_ONE_OF(type, "", "container_t", "container_init_t", "container_kvm_t"),
			text_equal(type, "container_engine_t") ? FAULT_SELINUX_BEFORE_31 : FAULT_SELINUX);
}

/* The fields that a pod's and a container's security contexts have in common. */
static uint32_t examine_context(const json_t *context)
{
	const json_t *user = given(context, "runAsUser");

	return fault_if(json_is_true(JSON_AT(context, "windowsOptions", "hostProcess")), FAULT_HOST_PROCESS) |
	       fault_if(is_unconfined(given(context, "appArmorProfile")), FAULT_APPARMOR) |
	       fault_if(is_unconfined(given(context, "seccompProfile")), FAULT_SECCOMP_UNCONFINED) |
	       fault_if(json_is_false(given(context, "runAsNonRoot")), FAULT_MAY_RUN_AS_ROOT) |
	       fault_if(user && json_number_value(user) == 0, FAULT_ROOT_USER) |
	       examine_selinux(given(context, "seLinuxOptions"));
}

static uint32_t examine_capabilities(const json_t *capabilities)
{
	uint32_t faults = fault_if(!words_in_json(given(capabilities, "drop"), "ALL"), FAULT_KEPT_CAPABILITY);
	const json_t *added = given(capabilities, "add"), *item;
	size_t index;

	json_array_foreach (added, index, item) {
		const char *name = json_string_value(item);

		faults |= fault_if(!text_equal(name, "NET_BIND_SERVICE"), FAULT_KEPT_CAPABILITY) |
			  fault_if(!IS_ONE_OF(name, "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER",
					      "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP",
					      "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
				   FAULT_ADDED_CAPABILITY);
	}
	return faults;
}

static uint32_t examine_container(const json_t *container, const json_t *pod_context)
{
	const json_t *context = given(container, "securityContext"), *ports = given(container, "ports"),
		     *port;
	const json_t *non_root = given(context, "runAsNonRoot") ?: given(pod_context, "runAsNonRoot");
	const bool unmasked = !text_equal(JSON_TEXT(context, "procMount") ?: "Default", "Default");
	uint32_t faults = examine_context(context) | examine_capabilities(given(context, "capabilities")) |
			  fault_if(json_is_true(given(context, "privileged")), FAULT_PRIVILEGED) |
			  fault_if(unmasked, FAULT_PROC_MOUNT) |
			  fault_if(unmasked, FAULT_PROC_MOUNT_RESTRICTED) |
			  fault_if(!json_is_false(given(context, "allowPrivilegeEscalation")),
				   FAULT_PRIVILEGE_ESCALATION) |
			  fault_if(!json_is_true(non_root), FAULT_MAY_RUN_AS_ROOT) |
			  fault_if(!given(context, "seccompProfile") && !given(pod_context, "seccompProfile"),
				   FAULT_SECCOMP_UNSET);
	size_t index;

	json_array_foreach (ports, index, port)
		faults |= fault_if(json_number_value(given(port, "hostPort")) != 0, FAULT_HOST_PORT);
	for (index = 0; index < POD_HANDLER_COUNT; index++)
		faults |= fault_if(pod_spec_handler_host(container, index), FAULT_PROBE_HOST);
	return faults;
}

static uint32_t examine_sysctl(const char *name)
{
	const char *ipv4 = text_after(name, "net.ipv4.");

	if (text_equal(name, "kernel.shm_rmid_forced") ||
	    IS_ONE_OF(ipv4, "ip_local_port_range", "tcp_syncookies", "ping_group_range",
		      "ip_unprivileged_port_start"))
		return 0;
	if (text_equal(ipv4, "ip_local_reserved_ports"))
		return 1U << FAULT_SYSCTL_BEFORE_27;
	if (IS_ONE_OF(ipv4, "tcp_keepalive_time", "tcp_fin_timeout", "tcp_keepalive_intvl",
		      "tcp_keepalive_probes"))
		return 1U << FAULT_SYSCTL_BEFORE_29;
	if (IS_ONE_OF(ipv4, "tcp_rmem", "tcp_wmem"))
		return 1U << FAULT_SYSCTL_BEFORE_32;
	if (IS_ONE_OF(ipv4, "tcp_slow_start_after_idle", "tcp_notsent_lowat"))
		return 1U << FAULT_SYSCTL_BEFORE_37;
	return 1U << FAULT_SYSCTL;
}

/* A volume with no source becomes an emptyDir. */
static uint32_t examine_volume(json_t *volume)
{
	uint32_t faults = 0;
	const json_t *source;
	const char *type;

	json_object_foreach (volume, type, source)
		if (!json_is_null(source) &&
		    !IS_ONE_OF(type, "name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral",
			       "image", "persistentVolumeClaim", "projected", "secret"))
			faults |= 1U << (text_equal(type, "hostPath") ? FAULT_HOST_PATH : FAULT_VOLUME_TYPE);
	return faults;
}

static uint32_t examine_seccomp_annotation(const json_t *annotations, const char *key)
{
	const char *value = JSON_TEXT(annotations, key);

	return fault_if(value && !IS_ONE_OF(value, "runtime/default", "docker/default") &&
				!text_after(value, "localhost/"),
			FAULT_SECCOMP_ANNOTATION);
}

static uint32_t examine_annotations(json_t *annotations, const json_t *spec)
{
	uint32_t faults = examine_seccomp_annotation(annotations, "seccomp.security.alpha.kubernetes.io/pod");
	const json_t *value, *container;
	const char *key;

	json_object_foreach (annotations, key, value) {
		const char *profile = json_string_value(value) ?: "";

		if (text_after(key, "container.apparmor.security.beta.kubernetes.io/"))
			faults |= fault_if(!IS_ONE_OF(profile, "", "runtime/default") &&
						   !text_after(profile, "localhost/"),
					   FAULT_APPARMOR);
	}
	for (size_t i = 0; annotations && (container = pod_spec_container(spec, i)); i++) {
		char own_key[128];

		snprintf(own_key, sizeof(own_key), "container.seccomp.security.alpha.kubernetes.io/%s",
			 JSON_TEXT_OR_EMPTY(container, "name"));
		faults |= examine_seccomp_annotation(annotations, own_key);
	}
	return faults;
}

struct pod_security pod_security_examine(const json_t *template)
{
	const json_t *spec = given(template, "spec"), *context = given(spec, "securityContext");
	const json_t *volumes = given(spec, "volumes"), *sysctls = given(context, "sysctls"), *container;
	uint32_t faults = examine_context(context) |
			  examine_annotations(JSON_AT(template, "metadata", "annotations"), spec) |
			  fault_if(json_is_true(given(spec, "hostNetwork")), FAULT_HOST_NETWORK) |
			  fault_if(json_is_true(given(spec, "hostPID")), FAULT_HOST_PID) |
			  fault_if(json_is_true(given(spec, "hostIPC")), FAULT_HOST_IPC);
	json_t *item;
	size_t index;

	for (index = 0; (container = pod_spec_container(spec, index)); index++)
		faults |= examine_container(container, context);
	json_array_foreach (volumes, index, item)
		faults |= examine_volume(item);
	json_array_foreach (sysctls, index, item)
		faults |= examine_sysctl(JSON_TEXT_OR_EMPTY(item, "name"));
	return (struct pod_security){
		.faults = faults,
		.windows = text_equal(JSON_TEXT(spec, "os", "name"), "windows"),
		.user_namespace = json_is_false(given(spec, "hostUsers")),
	};
}
