#include "alignment/log/event.h"

static void frame_clear(void *data)
{
	struct gt_log_frame *frame = data;
	g_free(frame->module);
	g_free(frame->function);
	g_free(frame->file);
}

void gt_log_event_add_frame(struct gt_log_event *event, struct gt_log_frame frame)
{
	if (!event->frames) {
		event->frames = g_array_new(FALSE, FALSE, sizeof(struct gt_log_frame));
		g_array_set_clear_func(event->frames, frame_clear);
	}
	g_array_append_val(event->frames, frame);
}

void gt_log_event_clear(struct gt_log_event *event)
{
	g_free(event->process);
	g_free(event->module);
	g_free(event->assembly);
	g_clear_pointer(&event->frames, g_array_unref);
	*event = (struct gt_log_event){ 0 };
}
