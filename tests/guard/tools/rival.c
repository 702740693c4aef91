/* Another program on the node, as a CNI would be.
 *
 *   lab-rival load PIN              pins a tc program that lets every packet out and ends the chain
 *   lab-rival tcx DEVICE PIN        attaches one at the head of tcx egress, and pins the link
 *   lab-rival redirect DEVICE PIN   pins a tc program that hands each packet straight to that device
 *   lab-rival no-tcx COMMAND...     runs a command that sees a kernel without tcx
 */
#include <err.h>
#include <errno.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TCX_EGRESS = 47, BEFORE = 1 << 3 };

static uint32_t call(enum bpf_cmd command, union bpf_attr *attributes)
{
	const long result = syscall(SYS_bpf, command, attributes, sizeof(*attributes));

	if (result < 0)
		err(2, "bpf command %d", command);
	return (uint32_t)result;
}

static uint32_t load(const struct bpf_insn *program, size_t size)
{
	static union bpf_attr attributes;

	attributes.prog_type = BPF_PROG_TYPE_SCHED_CLS;
	attributes.insn_cnt = (uint32_t)(size / sizeof(*program));
	attributes.insns = (uintptr_t)program;
	attributes.license = (uintptr_t) "GPL";
	return call(BPF_PROG_LOAD, &attributes);
}

static struct bpf_insn set(unsigned target, unsigned value)
{
	return (struct bpf_insn){
		.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = target & 0xf, .imm = (int)value};
}

static uint32_t load_accept(void)
{
	const struct bpf_insn program[] = {set(BPF_REG_0, 0), {.code = BPF_JMP | BPF_EXIT}};

	return load(program, sizeof(program));
}

static uint32_t load_redirect(const char *device)
{
	const struct bpf_insn program[] = {
		set(BPF_REG_1, if_nametoindex(device)),
		set(BPF_REG_2, 0),
		set(BPF_REG_3, 0),
		set(BPF_REG_4, 0),
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_redirect_neigh},
		{.code = BPF_JMP | BPF_EXIT},
	};

	return load(program, sizeof(program));
}

static uint32_t attach(const char *device)
{
	static union bpf_attr attributes;

	attributes.link_create.prog_fd = load_accept();
	attributes.link_create.target_ifindex = if_nametoindex(device);
	attributes.link_create.attach_type = TCX_EGRESS;
	attributes.link_create.flags = BEFORE;
	return call(BPF_LINK_CREATE, &attributes);
}

static void pin(uint32_t fd, const char *path)
{
	static union bpf_attr attributes;

	attributes.bpf_fd = fd;
	attributes.pathname = (uintptr_t)path;
	call(BPF_OBJ_PIN, &attributes);
}

/* An older kernel answers a query about tcx with EINVAL. */
static void hide_tcx(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, BPF_PROG_QUERY, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){sizeof(filter) / sizeof(*filter), filter}) < 0)
		err(2, "seccomp");
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "load") == 0) {
		pin(load_accept(), argv[2]);
	} else if (argc == 4 && strcmp(argv[1], "redirect") == 0) {
		pin(load_redirect(argv[2]), argv[3]);
	} else if (argc == 4 && strcmp(argv[1], "tcx") == 0) {
		pin(attach(argv[2]), argv[3]);
	} else if (argc > 2 && strcmp(argv[1], "no-tcx") == 0) {
		hide_tcx();
		execvp(argv[2], argv + 2);
		err(2, "%s", argv[2]);
	} else {
		errx(2,
		     "usage: lab-rival load PIN | tcx DEVICE PIN | redirect DEVICE PIN | no-tcx COMMAND...");
	}
	return 0;
}
