/* Finding the members and the graphs of a task by name. */
#include <string.h>

#include "runtime/executor/task.h"

uint32_t ex_task_find_member(const struct ex_task *task, const char *name)
{
	uint32_t index = 0;
	while (index < task->def.member_count && strcmp(task->def.members[index].task, name) != 0)
		index++;
	return index;
}

struct ex_graph *ex_task_find_graph(const struct ex_task *task, const char *label, const char *peer)
{
	for (struct ex_graph *graph = task->graphs; graph; graph = graph->next) {
		if (strcmp(graph->label, label) == 0 &&
		    (!peer || (graph->peer && strcmp(graph->peer, peer) == 0)))
			return graph;
	}
	return NULL;
}
