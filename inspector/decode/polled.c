/* The descriptors that poll(), select() and epoll_wait() were given. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "inspector/decode/waits.h"

enum {
	MOST_POLLED = 1024
};

static void add(GArray *polled, int fd, bool is_writing)
{
	if (fd >= 0)
		g_array_append_vals(polled, &(struct gt_polled){ fd, is_writing }, 1);
}

static void decode(const struct gt_look *look, const GArray *polled, struct gt_thread *thread)
{
	if (polled->len <= MOST_POLLED)
		gt_waits_decode_descriptors(look, (const void *)polled->data, polled->len, thread);
}

void gt_waits_decode_poll(const struct gt_look *look, const uint64_t *argument,
			  struct gt_thread *thread)
{
	struct pollfd given[MOST_POLLED];
	if (argument[1] > MOST_POLLED ||
	    !gt_target_read(look->target, argument[0], given, (size_t)argument[1] * sizeof *given))
		return;
	g_autoptr(GArray) polled = g_array_new(FALSE, FALSE, sizeof(struct gt_polled));
	for (uint64_t i = 0; i < argument[1]; i++)
		add(polled, given[i].fd, given[i].events & POLLOUT);
	decode(look, polled, thread);
}

void gt_waits_decode_select(const struct gt_look *look, const uint64_t *argument,
			    struct gt_thread *thread)
{
	enum {
		READ_SET = 1,
		WRITE_SET
	};
	uint64_t count = (uint32_t)argument[0];
	g_autoptr(GArray) polled = g_array_new(FALSE, FALSE, sizeof(struct gt_polled));
	for (int set = READ_SET; set <= WRITE_SET; set++) {
		uint8_t bits[MOST_POLLED / 8] = { 0 };
		if (count > MOST_POLLED ||
		    (argument[set] &&
		     !gt_target_read(look->target, argument[set], bits, (count + 7) / 8)))
			return;
		for (unsigned fd = 0; fd < count; fd++)
			if (bits[fd / 8] >> fd % 8 & 1)
				add(polled, (int)fd, set == WRITE_SET);
	}
	decode(look, polled, thread);
}

/* An epoll instance's fdinfo has a line "tfd: FD events: MASK ..." for each descriptor. */
void gt_waits_decode_epoll(const struct gt_look *look, const uint64_t *argument,
			   struct gt_thread *thread)
{
	int tid = look->target->live_tid;
	g_autofree char *info = tid ? gt_proc_read("%d/fdinfo/%d", tid, (int)argument[0]) : NULL;
	g_autoptr(GArray) polled = g_array_new(FALSE, FALSE, sizeof(struct gt_polled));
	for (char *at = info; at && (at = strstr(at, "\ntfd:"));) {
		long fd = strtol(at + strlen("\ntfd:"), &at, 10);
		const char *events = strchr(at, ':');
		add(polled, (int)fd, events && strtoul(events + 1, NULL, 16) & POLLOUT);
	}
	decode(look, polled, thread);
}
