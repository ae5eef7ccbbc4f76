// What the programs share with Go, and how a record gets to the ring.
#pragma once

#include "kernel.h"

// An op is a family of syscalls, or a step in the life of a process.
enum op {
	OP_NONE,
	OP_OPEN,
	OP_OPEN_HOW, // its flags are the first field of a struct
	OP_CREAT,    // its flags are fixed
	OP_TRUNCATE,
	OP_DELETE,
	OP_RENAME,
	OP_LINK,
	OP_SYMLINK,
	OP_MKDIR,
	OP_CHMOD,
	OP_EXEC,
	OP_CONNECT,
	OP_SENDTO,
	OP_SENDMSG,
	OP_SENDMMSG,
	OP_WRITE, // matters only on a connected datagram socket
	OP_ARGS,  // a piece of the arguments of the OP_EXEC that follows
	OP_FORK,
	OP_EXIT,
};

enum loss {
	LOSS_RING_FULL,
	LOSS_PATH_CUT,
	LOSS_ARGS_CUT,
	LOSS_UNREADABLE,
	LOSS_KINDS,
};

enum mark {
	MARK_CUT = 1,
	MARK_RESOLVED = 2, // the first base is the file itself
	MARK_STREAM = 4,   // a stream socket
};

// How to read one syscall. Each field but op is the position of an argument,
// from 1, or 0 for none. Go fills the table, since the numbers vary by CPU.
struct syscall {
	__u8 op;
	__u8 fd, name;
	__u8 fd2, name2;
	__u8 value;
};

// A path is the name that the process gave, then the base that it is relative
// to. A base lists its components leaf first, each ending in NUL.
struct path_lengths {
	__u16 name, base;
	__u16 skip; // leading bytes of the name that the base stands for
};

// The head of every record. The bytes of its paths or arguments follow it.
struct head {
	__u64 time;
	__u64 cgroup;
	__s64 result;
	__u64 value; // flags, a mode, a length or an exit status, as op says
	__u64 inode;
	__u32 device;
	__u32 open_mode; // the kernel's FMODE_ bits
	__u32 pid, parent;
	__u32 size; // of what follows
	__u16 file_mode;
	__u8 op, marks;
	struct path_lengths paths[2];
	__u16 family, port, source_port;
	__u8 address[16];
	__u8 padding[6];
};

// Two paths, each a name and a base, all start below DATA_SIZE. The slack lets
// the verifier see that the last one fits too.
#define DATA_SIZE (4 * PATH_MAX)
struct record {
	struct head head;
	char data[DATA_SIZE + PATH_MAX];
};

// One watched cgroup. Its first process is born directly in the sandbox's
// namespaces, so it tells which root and which pid level are the sandbox's.
struct sandbox {
	__u64 lost[LOSS_KINDS];
	__u64 root;
	__u64 pid_level;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct sandbox);
} sandboxes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 32 << 20);
} ring SEC(".maps");

// A program never interrupts itself on one CPU, but may interrupt another, so
// each has a slot of its own.
enum slot { SLOT_SYSCALL, SLOT_EXEC, SLOT_FORK, SLOT_EXIT, SLOTS };

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SLOTS);
	__type(key, __u32);
	__uint(value_size, sizeof(struct record));
} scratch SEC(".maps");

// A draft is a record being written.
struct draft {
	struct record *record;
	struct sandbox *sandbox;
};

static __always_inline __u32 pid_inside(struct sandbox *sandbox, struct task_struct *task)
{
	struct task_struct *leader = task->group_leader;
	void *numbers = (void *)BPF_CORE_READ(leader, thread_pid) + bpf_core_field_offset(struct pid, numbers);
	struct upid *number = numbers + sandbox->pid_level * bpf_core_type_size(struct upid);

	return BPF_CORE_READ(number, nr);
}

// resume finds the record in slot, or returns 0 if the current task is not watched.
static __always_inline int resume(struct draft *draft, __u32 slot)
{
	__u64 cgroup = bpf_get_current_cgroup_id();

	draft->sandbox = bpf_map_lookup_elem(&sandboxes, &cgroup);
	if (!draft->sandbox)
		return 0;
	draft->record = bpf_map_lookup_elem(&scratch, &slot);
	return draft->record != NULL;
}

// begin is resume with a blank record.
static __always_inline int begin(struct draft *draft, __u32 slot, enum op op)
{
	if (!resume(draft, slot))
		return 0;

	struct sandbox *sandbox = draft->sandbox;
	if (!sandbox->root) {
		struct task_struct *task = bpf_get_current_task_btf();

		sandbox->pid_level = task->thread_pid->level;
		sandbox->root = (__u64)BPF_CORE_READ(task, fs, root.dentry);
	}
	draft->record->head = (struct head){.cgroup = bpf_get_current_cgroup_id(), .op = op};
	return 1;
}

static __always_inline void lose(struct draft *draft, enum loss loss)
{
	__sync_fetch_and_add(&draft->sandbox->lost[loss], 1);
}

static __always_inline void cut(struct draft *draft, enum loss loss)
{
	draft->record->head.marks |= MARK_CUT;
	lose(draft, loss);
}

static __always_inline char *tail(struct record *record)
{
	return &record->data[record->head.size & (DATA_SIZE - 1)];
}

// submit never wakes the reader, which polls: a wake-up costs more than a record.
static __always_inline void submit(struct draft *draft)
{
	struct record *record = draft->record;

	record->head.time = bpf_ktime_get_ns();
	record->head.pid = pid_inside(draft->sandbox, bpf_get_current_task_btf());

	__u64 size = record->head.size;
	if (size > sizeof(record->data) || bpf_ringbuf_output(&ring, record, sizeof(record->head) + size, BPF_RB_NO_WAKEUP))
		lose(draft, LOSS_RING_FULL);
}

// unreadable counts an argument that could not be read, unless the kernel
// refused the call before it read that argument itself.
static __always_inline void unreadable(struct draft *draft)
{
	__s64 result = draft->record->head.result;

	if (result != -EFAULT && result != -EINVAL && result != -EBADF)
		cut(draft, LOSS_UNREADABLE);
}
