#include "runtime/executor/rendezvous.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/executor/wire.h"

struct mailbox {
	bool is_full;
	struct ex_tensor tensor;
	struct ex_op *waiter;
};

struct ex_rendezvous {
	const struct ex_graph *graph;
	int fd;
	pthread_mutex_t lock;
	bool closed;
	struct mailbox mailboxes[]; /**< By node index. */
};

struct ex_rendezvous *ex_rendezvous_new(const struct ex_graph *graph, int fd)
{
	struct ex_rendezvous *rendezvous =
		calloc(1, sizeof *rendezvous + graph->node_count * sizeof(struct mailbox));
	if (rendezvous) {
		rendezvous->graph = graph;
		rendezvous->fd = fd;
		pthread_mutex_init(&rendezvous->lock, NULL);
	}
	return rendezvous;
}

void ex_rendezvous_free(struct ex_rendezvous *rendezvous)
{
	if (rendezvous)
		pthread_mutex_destroy(&rendezvous->lock);
	free(rendezvous);
}

static struct mailbox *find_mailbox(struct ex_rendezvous *rendezvous, const char *channel)
{
	for (uint32_t i = 0; i < rendezvous->graph->node_count; i++) {
		const struct ex_node *node = &rendezvous->graph->nodes[i];
		if (node->kernel->action == GT_RT_RECEIVE &&
		    strcmp(node->def.channel, channel) == 0)
			return &rendezvous->mailboxes[i];
	}
	return NULL;
}

static enum ex_outcome collect(const struct mailbox *mailbox, struct ex_op *op)
{
	if (!mailbox->is_full)
		return ex_op_fail(op, "%s ended its part of the step without sending %s",
				  op->rendezvous->graph->peer, op->def->channel);
	op->outputs[0] = mailbox->tensor;
	return EX_DONE;
}

static void wake_waiter(struct mailbox *mailbox)
{
	struct ex_op *op = mailbox->waiter;
	mailbox->waiter = NULL;
	if (op)
		op->finish(op, collect(mailbox, op));
}

bool ex_rendezvous_deliver(struct ex_rendezvous *rendezvous, const char *channel,
			   const struct ex_tensor *tensor)
{
	struct mailbox *mailbox = find_mailbox(rendezvous, channel);
	pthread_mutex_lock(&rendezvous->lock);
	bool is_expected = mailbox && !mailbox->is_full;
	if (is_expected) {
		mailbox->is_full = true;
		mailbox->tensor = *tensor;
		wake_waiter(mailbox);
	}
	pthread_mutex_unlock(&rendezvous->lock);
	return is_expected;
}

void ex_rendezvous_close(struct ex_rendezvous *rendezvous)
{
	pthread_mutex_lock(&rendezvous->lock);
	rendezvous->closed = true;
	for (uint32_t i = 0; i < rendezvous->graph->node_count; i++)
		wake_waiter(&rendezvous->mailboxes[i]);
	pthread_mutex_unlock(&rendezvous->lock);
}

static enum ex_outcome send_tensor(struct ex_op *op)
{
	struct ex_frame frame = { .kind = EX_FRAME_TENSOR, .step_id = op->step_id };
	ex_name_copy(frame.name, op->def->channel);
	if (!op->dead)
		frame.tensor = *op->inputs[0];
	struct ex_error cause;
	if (!ex_wire_send(op->rendezvous->fd, &frame, &cause))
		return ex_op_fail(op, "lost %s: %s", op->rendezvous->graph->peer, cause.message);
	return EX_DONE;
}

static enum ex_outcome receive_tensor(struct ex_op *op)
{
	struct ex_rendezvous *rendezvous = op->rendezvous;
	struct mailbox *mailbox = find_mailbox(rendezvous, op->def->channel);
	enum ex_outcome outcome = EX_PENDING;
	pthread_mutex_lock(&rendezvous->lock);
	if (mailbox->is_full || rendezvous->closed)
		outcome = collect(mailbox, op);
	else if (op->wait(op, 0))
		mailbox->waiter = op;
	else
		outcome = EX_FAILED;
	pthread_mutex_unlock(&rendezvous->lock);
	return outcome;
}

static void stop_receiving(struct ex_op *op)
{
	ex_rendezvous_close(op->rendezvous);
}

const struct ex_kernel ex_rendezvous_kernels[] = {
	{ "Send", "SendOp", send_tensor, EX_ANY, .inputs = { EX_ANY }, .action = GT_RT_SEND },
	{ "Recv", "RecvOp", receive_tensor, EX_ANY, .output_count = 1, .action = GT_RT_RECEIVE,
	  .cancel = stop_receiving },
	{ 0 },
};
