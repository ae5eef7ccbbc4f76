// Connections and datagrams, for IPv4 and IPv6.
#pragma once

#include "paths.h"

// The start of sockaddr_in and sockaddr_in6, as user space lays them out.
struct user_address {
	__u16 family;
	__be16 port;
};
#define IN_ADDRESS_OFFSET 4
#define IN6_ADDRESS_OFFSET 8
#define MMSGHDR_SIZE 64

// internet_socket returns the socket behind fd, or NULL if it is anything else.
static __always_inline struct sock *internet_socket(struct head *head, int fd)
{
	struct file *file = file_of(fd);
	if (!file || (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK)
		return NULL;

	struct socket *socket = BPF_CORE_READ(file, private_data);
	struct sock *sock = BPF_CORE_READ(socket, sk);
	head->family = BPF_CORE_READ(sock, __sk_common.skc_family);
	if (head->family != AF_INET && head->family != AF_INET6)
		return NULL;
	if (BPF_CORE_READ(socket, type) == SOCK_STREAM)
		head->marks |= MARK_STREAM;
	head->source_port = BPF_CORE_READ(sock, __sk_common.skc_num);
	return sock;
}

// submit_peer reports the address that the socket is connected to, if any.
static __always_inline void submit_peer(struct draft *draft, struct sock *sock)
{
	struct head *head = &draft->record->head;

	head->family = BPF_CORE_READ(sock, __sk_common.skc_family);
	head->port = bpf_ntohs(BPF_CORE_READ(sock, __sk_common.skc_dport));
	if (head->family == AF_INET)
		bpf_core_read(head->address, 4, &sock->__sk_common.skc_daddr);
	else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr))
		bpf_core_read(head->address, 16, &sock->__sk_common.skc_v6_daddr);
	if (head->port)
		submit(draft);
}

// submit_address reports the address that a call named, or else the peer.
static __noinline void submit_address(struct draft *draft, struct sock *sock, void *user_address)
{
	struct head *head = &draft->record->head;
	struct user_address start;

	if (!user_address) {
		submit_peer(draft, sock);
		return;
	}
	if (bpf_probe_read_user(&start, sizeof(start), user_address)) {
		unreadable(draft);
		return;
	}
	// No family disconnects in connect, but stands for IPv4 in a send.
	if (start.family == 0 && head->op != OP_CONNECT)
		start.family = AF_INET;

	long failed;
	if (start.family == AF_INET)
		failed = bpf_probe_read_user(head->address, 4, user_address + IN_ADDRESS_OFFSET);
	else if (start.family == AF_INET6)
		failed = bpf_probe_read_user(head->address, 16, user_address + IN6_ADDRESS_OFFSET);
	else
		return;
	head->family = start.family;
	head->port = bpf_ntohs(start.port);
	if (failed)
		unreadable(draft);
	else
		submit(draft);
}

struct messages {
	struct draft draft;
	struct sock *sock;
	void *headers;
};

// submit_message reports one msghdr, whose first field points to its address.
static long submit_message(__u32 index, struct messages *messages)
{
	void *user_address;

	if (bpf_probe_read_user(&user_address, sizeof(user_address), messages->headers + (__u64)index * MMSGHDR_SIZE)) {
		unreadable(&messages->draft);
		return 1;
	}
	submit_address(&messages->draft, messages->sock, user_address);
	return 0;
}

// trace_socket reports a call whose argument where names the destination.
static __always_inline void trace_socket(struct draft *draft, int fd, void *where)
{
	struct head *head = &draft->record->head;
	struct sock *sock = internet_socket(head, fd);

	if (!sock)
		return;
	// Sending on a stream reaches no new host, unless it connects as well.
	if (head->marks & MARK_STREAM && head->op != OP_CONNECT && !(head->value & MSG_FASTOPEN))
		return;

	if (head->op == OP_SENDMSG || head->op == OP_SENDMMSG) {
		struct messages messages = {*draft, sock, where};
		__u32 count = head->op == OP_SENDMMSG && head->result > 0 ? head->result : 1;

		bpf_loop(count, submit_message, &messages, 0);
	} else {
		submit_address(draft, sock, where);
	}
}
