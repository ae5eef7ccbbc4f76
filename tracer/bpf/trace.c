// The tracer's programs. Syscalls are read as they return, and only then: the
// result is known, the arguments are paged in, an opened file can be followed
// to its true path, and the rest of the host pays for one hook, not two.

#include "sockets.h"

// The kernel keeps the helpers that read its memory for GPL-compatible programs.
char program_license[] SEC("license") = "Dual MIT/GPL";

#define SYSCALLS 512
const volatile struct syscall syscalls[SYSCALLS];

// These make bpf2go write the Go types.
const struct head *unused_head;
const enum op *unused_op;
const enum loss *unused_loss;
const enum mark *unused_mark;

#define ON_AMD64 bpf_core_field_exists(((struct pt_regs___amd64 *)0)->orig_ax)

static __always_inline __u64 syscall_number(void *regs)
{
	if (ON_AMD64)
		return ((struct pt_regs___amd64 *)regs)->orig_ax;
	return ((struct pt_regs___arm64 *)regs)->syscallno;
}

// The arguments of a syscall, from position 1. Position 0 holds zero.
struct arguments {
	__u64 at[8];
};

static __always_inline void read_arguments(struct arguments *args, void *regs)
{
	if (ON_AMD64) {
		struct pt_regs___amd64 *r = regs;
		*args = (struct arguments){{0, r->di, r->si, r->dx, r->r10, r->r8, r->r9}};
	} else {
		struct pt_regs___arm64 *r = regs;
		*args = (struct arguments){{0, r->orig_x0, r->regs[1], r->regs[2], r->regs[3], r->regs[4], r->regs[5]}};
	}
}

static __always_inline __u64 argument(struct arguments *args, __u8 position)
{
	return args->at[position & 7];
}

static __always_inline int descriptor(struct arguments *args, __u8 position)
{
	return position ? argument(args, position) : AT_FDCWD;
}

// add_opened appends the file that an open returned.
static __always_inline int add_opened(struct draft *draft, int fd)
{
	struct file *file = file_of(fd);

	if (!file) { // another thread has closed it already
		cut(draft, LOSS_UNREADABLE);
		return 0;
	}
	return add_file(draft, file);
}

SEC("tp_btf/sys_exit")
int on_syscall(__u64 *context)
{
	void *regs = (void *)context[0];
	long result = context[1];
	__u64 number = syscall_number(regs);

	// ENOSYS is also the sandbox's answer to a foreign ABI, whose numbers differ.
	if (number >= SYSCALLS || result == -ENOSYS)
		return 0;
	const volatile struct syscall *call = &syscalls[number];
	enum op op = call->op;
	struct draft draft;
	if (op == OP_NONE || (op == OP_EXEC && result == 0) || !begin(&draft, SLOT_SYSCALL, op))
		return 0;

	struct head *head = &draft.record->head;
	struct arguments args;
	read_arguments(&args, regs);
	head->result = result;
	head->value = argument(&args, call->value);

	if (op >= OP_CONNECT) {
		trace_socket(&draft, argument(&args, call->fd), (void *)argument(&args, call->name));
		return 0;
	}
	if (op == OP_OPEN_HOW)
		bpf_probe_read_user(&head->value, sizeof(head->value), (void *)head->value);
	if (op > OP_CREAT || result < 0 || !add_opened(&draft, result))
		add_name(0, descriptor(&args, call->fd), argument(&args, call->name));
	if (call->name2)
		add_name(1, descriptor(&args, call->fd2), argument(&args, call->name2));
	submit(&draft);
	return 0;
}

#define ARGS_LIMIT (1 << 20)

struct args_left {
	struct draft draft;
	__u64 start, end;
};

// submit_args sends one piece of a new program's arguments.
static long submit_args(__u32 index, struct args_left *left)
{
	struct record *record = left->draft.record;
	__u64 start = left->start + (__u64)index * DATA_SIZE;

	if (start >= left->end)
		return 1;
	__u64 size = left->end - start;
	if (size > DATA_SIZE)
		size = DATA_SIZE;
	if (bpf_probe_read_user(record->data, size, (void *)start)) {
		cut(&left->draft, LOSS_UNREADABLE);
		return 1;
	}
	record->head.value = (__u64)index * DATA_SIZE;
	record->head.size = size;
	submit(&left->draft);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct linux_binprm *program = (void *)context[2];
	struct draft draft;

	if (!begin(&draft, SLOT_EXEC, OP_ARGS))
		return 0;
	struct args_left left = {draft, task->mm->arg_start, task->mm->arg_end};
	bpf_loop(ARGS_LIMIT / DATA_SIZE, submit_args, &left, 0);
	if (left.end - left.start > ARGS_LIMIT)
		cut(&draft, LOSS_ARGS_CUT);

	struct head *head = &draft.record->head;
	head->op = OP_EXEC;
	head->size = 0;
	head->parent = pid_inside(draft.sandbox, task->real_parent);
	if (!add_file(&draft, BPF_CORE_READ(program, file))) { // it was run from memory
		long length = bpf_probe_read_kernel_str(draft.record->data, PATH_MAX, program->filename);
		head->size = head->paths[0].name = length > 0 ? length - 1 : 0;
	}
	add_cwd(&draft, &head->paths[1]);
	submit(&draft);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *context)
{
	struct task_struct *child = (void *)context[1];
	struct draft draft;

	if (child->pid != child->tgid || !begin(&draft, SLOT_FORK, OP_FORK))
		return 0;
	draft.record->head.value = pid_inside(draft.sandbox, child);
	submit(&draft);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct draft draft;

	if (task->signal->live.counter != 0 || !begin(&draft, SLOT_EXIT, OP_EXIT))
		return 0;
	draft.record->head.value = task->signal->group_exit_code ?: task->exit_code;
	submit(&draft);
	return 0;
}
