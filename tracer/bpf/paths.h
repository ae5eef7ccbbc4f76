// From descriptors and names to paths.
#pragma once

#include "record.h"

static __always_inline struct file *file_of(int fd)
{
	struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	struct file *file = NULL;

	if (fd >= 0 && fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	return file;
}

enum walk_end { WALK_CUT, WALK_ROOT, WALK_NOWHERE };

struct walk {
	struct record *record;
	struct dentry *dentry, *mount_root, *sandbox_root;
	struct mount *mount;
	__u32 start;
	enum walk_end end;
};

// step_up adds one component to the base, or crosses one mount point.
static long step_up(__u32 index, struct walk *walk)
{
	struct dentry *dentry = walk->dentry;

	if (dentry == walk->mount_root) {
		struct mount *mount = walk->mount;
		struct mount *parent = BPF_CORE_READ(mount, mnt_parent);

		if (dentry == walk->sandbox_root || parent == mount) {
			walk->end = WALK_ROOT;
			return 1;
		}
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = parent;
		walk->mount_root = BPF_CORE_READ(parent, mnt.mnt_root);
		return 0;
	}

	walk->dentry = BPF_CORE_READ(dentry, d_parent);
	if (walk->dentry == dentry) {
		walk->end = WALK_NOWHERE;
		return 1;
	}
	struct record *record = walk->record;
	long length = bpf_probe_read_kernel_str(tail(record), NAME_MAX + 1, BPF_CORE_READ(dentry, d_name.name));
	if (length <= 0)
		return 1;
	record->head.size += length;
	return record->head.size - walk->start > PATH_MAX;
}

// add_base appends the whole of path. For what lies in no folder, such as a
// pipe, it appends nothing and returns 0.
static __noinline int add_base(struct draft *draft, struct path_lengths *lengths, struct path *path)
{
	struct record *record = draft->record;
	struct vfsmount *mount = BPF_CORE_READ(path, mnt);
	struct walk walk = {
		.record = record,
		.dentry = BPF_CORE_READ(path, dentry),
		.mount_root = BPF_CORE_READ(mount, mnt_root),
		.sandbox_root = (struct dentry *)draft->sandbox->root,
		.mount = (void *)mount - bpf_core_field_offset(struct mount, mnt),
		.start = record->head.size,
	};

	// A path has at most PATH_MAX/2 components; the other steps are for mounts.
	bpf_loop(PATH_MAX, step_up, &walk, 0);
	if (walk.end == WALK_NOWHERE) {
		record->head.size = walk.start;
		return 0;
	}
	if (walk.end == WALK_CUT)
		cut(draft, LOSS_PATH_CUT);
	if (record->head.size == walk.start) { // the root: one empty component
		*tail(record) = 0;
		record->head.size++;
	}
	lengths->base = record->head.size - walk.start;
	return 1;
}

// add_file appends an open file's resolved path and its identity.
static __always_inline int add_file(struct draft *draft, struct file *file)
{
	struct head *head = &draft->record->head;
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	if (!add_base(draft, &head->paths[0], __builtin_preserve_access_index(&file->f_path)))
		return 0;
	head->marks |= MARK_RESOLVED;
	head->inode = BPF_CORE_READ(inode, i_ino);
	head->device = BPF_CORE_READ(inode, i_sb, s_dev);
	head->file_mode = BPF_CORE_READ(inode, i_mode);
	head->open_mode = BPF_CORE_READ(file, f_mode);
	return 1;
}

static __always_inline void add_cwd(struct draft *draft, struct path_lengths *lengths)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct fs_struct *fs = BPF_CORE_READ(task, fs);

	add_base(draft, lengths, __builtin_preserve_access_index(&fs->pwd));
}

#define OWN_FD "/proc/self/fd/"
#define OWN_FD_LENGTH (sizeof(OWN_FD) - 1)
#define FD_DIGITS 8

// own_fd returns the length of a leading /proc/self/fd/N, and stores N in fd.
// Only here and now can such a name be resolved.
static __always_inline int own_fd(const char *name, int *fd)
{
	int number = 0;

#pragma unroll
	for (int i = 0; i < OWN_FD_LENGTH; i++)
		if (name[i] != OWN_FD[i])
			return 0;
#pragma unroll
	for (int i = OWN_FD_LENGTH; i < OWN_FD_LENGTH + FD_DIGITS; i++) {
		if (name[i] == '/' || name[i] == 0) {
			*fd = number;
			return i == OWN_FD_LENGTH ? 0 : i;
		}
		if (name[i] < '0' || name[i] > '9')
			return 0;
		number = number * 10 + name[i] - '0';
	}
	return 0;
}

// add_name appends the name that a syscall was given, if any, and the folder or
// file that fd stands for. It is global so that it is verified only once.
__noinline int add_name(int second, int fd, __u64 user_name)
{
	struct draft draft;
	if (!resume(&draft, SLOT_SYSCALL))
		return 0;
	struct head *head = &draft.record->head;
	struct path_lengths *lengths = second ? &head->paths[1] : &head->paths[0];
	char *name = tail(draft.record);
	int skip = 0;

	if (user_name) {
		long length = bpf_probe_read_user_str(name, PATH_MAX, (void *)user_name);
		if (length <= 0) {
			unreadable(&draft);
			return 0;
		}
		// The kernel refused an overlong name, so nothing went unseen.
		if (length == PATH_MAX && head->result == -ENAMETOOLONG)
			head->marks |= MARK_CUT;
		lengths->name = length - 1;
		head->size += length - 1;
		if (name[0] == '/' && !(skip = own_fd(name, &fd)))
			return 0;
	}

	if (fd == AT_FDCWD) {
		add_cwd(&draft, lengths);
		return 0;
	}
	struct file *file = file_of(fd);
	if (file && add_base(&draft, lengths, __builtin_preserve_access_index(&file->f_path)))
		lengths->skip = skip;
	return 0;
}
