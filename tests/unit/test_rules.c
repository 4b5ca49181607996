/*
 * Tests each rule on the smallest snapshot that triggers it, and on variants that differ in one
 * fact.
 */
#include <string.h>

#include "inspector/analyze/diagnosis.h"
#include "inspector/analyze/rules/rules.h"
#include "tests/unit/support.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): these paste string literals
#define RECORD(type, fields) "{'type':'" type "'," fields "}\n"
#define PROCESS(pid, more) RECORD("process", "'host':'h','pid':" #pid ",'watched_ns':2000000000" more)
#define THREAD(tid, wait, more) RECORD("thread", "'tid':" #tid ",'wait':'" wait "'" more)
#define CALLER(tid, more) THREAD(tid, "condition", ",'entry':'Run','entry_depth':1" more)
#define WORKER(tid, wait, more) THREAD(tid, wait, ",'role':'pool','pool_id':'0x1'" more)
#define STEP(id, more) RECORD("step", "'id':'0x" #id "','outstanding':1,'pool_id':'0x1'" more)
#define BY(tid) ",'caller':" #tid ",'caller_depth':20"
#define NODE(state, action, more) RECORD("node", "'name':'n','op':'Op','state':'" state "','action':'" action "'" more)
#define ON(resource) ",'resource':'" resource "'"
#define RESOURCE(kind, name, more) RECORD("resource", "'kind':'" kind "','name':'" name "'" more)
#define PYTHON ",'python':[{'function':'f','file':'f.py'}]"

#define TASK(job, index) "'task':'/job:" job "/replica:0/task:" #index "'"
#define MEMBER(job, index, where) RECORD("member", TASK(job, index) ",'address':'" job #index "'" where)
#define HERE(pid) ",'presence':'listening','pid':" #pid
#define ABSENT ",'presence':'absent'"
#define ELSEWHERE ""
#define CLUSTER(second) MEMBER("worker", 0, HERE(1)) MEMBER("worker", 1, second)
#define FIRST(second) PROCESS(1, "," TASK("worker", 0)) CLUSTER(second)
#define SECOND(more) PROCESS(2, "," TASK("worker", 1) more) CLUSTER(HERE(2))

#define OF_THREE(index) RECORD("process", "'host':'w" #index "','pid':1,'watched_ns':2000000000," TASK("worker", index)) MEMBER("worker", 0, "") MEMBER("worker", 1, "") MEMBER("worker", 2, "")
#define IN_THREE(instance) CALLER(1, "") STEP(0, BY(1)) NODE("running", "collective", ",'group':1,'group_size':3,'instance':" #instance)

#define OF_FOUR(index) RECORD("process", "'host':'w" #index "','pid':1,'watched_ns':2000000000," TASK("worker", index)) MEMBER("worker", 0, "") MEMBER("worker", 1, "") MEMBER("worker", 2, "") MEMBER("worker", 3, "")
#define IN_PAIR(group) CALLER(1, "") STEP(0, BY(1)) NODE("running", "collective", ",'group_size':2,'instance':1,'group':" #group)
#define PAIR(key, first, stride) RECORD("collective_group", "'key':" #key ",'members':[{'job':'worker','first':" #first ",'count':2,'stride':" #stride "}]")
#define PAIRS(second, fourth) OF_FOUR(0) IN_PAIR(1) OF_FOUR(1) second OF_FOUR(2) IN_PAIR(2) OF_FOUR(3) fourth
#define KNOWN_PAIRS(second, fourth) OF_FOUR(0) IN_PAIR(1) PAIR(1, 0, 1) OF_FOUR(1) second OF_FOUR(2) IN_PAIR(2) PAIR(2, 2, 1) OF_FOUR(3) fourth
#define RECEIVING CALLER(1, "") STEP(a, BY(1)) FROM_SECOND("x")
#define FROM_SECOND(channel) NODE("running", "receive", ",'channel':'" channel "','peer':'/job:worker/replica:0/task:1'")
#define TWICE_RECEIVING CALLER(1, "") STEP(a, BY(1) ",'uncertain':true") FROM_SECOND("y") FROM_SECOND("x")
#define SENDING(wait) WORKER(3, wait, "") STEP(a, "") NODE("running", "compute", ",'tid':3,'depth':5") NODE("waiting", "send", ",'channel':'x','inputs':[0]")
#define REDUCING(tid, instance) CALLER(tid, "") STEP(tid, BY(tid)) NODE("running", "collective", ",'group':1,'group_size':2,'instance':" #instance)
#define AGGREGATING CALLER(1, ",'step':'0xa'") STEP(a, "") NODE("done", "give", ON("sum")) NODE("running", "take", ON("sum")) RESOURCE("accumulator", "sum", "")
#define ABANDONED FIRST(HERE(2)) MEMBER("ps", 0, HERE(3)) CALLER(1, ",'step':'0xa'") PROCESS(3, "," TASK("ps", 0)) CLUSTER(HERE(2)) STEP(a, "") NODE("done", "give", ON("sum")) NODE("running", "take", ON("sum")) STEP(b, "") FROM_SECOND("x") NODE("waiting", "give", ON("sum") ",'inputs':[0]") RESOURCE("accumulator", "sum", "")
#define USING(action, more) CALLER(1, "") STEP(a, BY(1)) NODE("running", action, ON("q")) RESOURCE("queue", "q", more)
#define LOCKING(tid, held, wanted) CALLER(tid, "") STEP(tid, BY(tid)) NODE("done", "lock", ON(held)) NODE("running", "lock", ON(wanted)) NODE("waiting", "unlock", ON(held) ",'inputs':[1]")
#define IN_KERNEL(action, wait, more) CALLER(1, "") WORKER(3, wait, more) STEP(a, BY(1)) NODE("running", action, ",'tid':3,'depth':5")
#define REENTERING CALLER(1, "") WORKER(3, "condition", ",'entry':'Run','entry_depth':10") STEP(a, BY(1)) NODE("running", "compute", ",'tid':3,'depth':5") STEP(b, BY(3))
#define MUTEX(tid, more) THREAD(tid, "mutex", ",'wait_name':'m" #tid "'" more)
#define FORKED PROCESS(1, ",'forked':true,'runtime':'x'") CALLER(1, "") STEP(a, BY(1))
#define ALONE PROCESS(1, "")
#define SCRIPT(pid, more) PROCESS(pid, ",'python':'3.11'" more)
#define AWAITS(tid, object, more) THREAD(tid, "condition", PYTHON ",'object':'" object "'" more)
#define PARKED(tid) THREAD(tid, "sleep", PYTHON)
#define NAPPING(tid) THREAD(tid, "sleep", PYTHON ",'timeout_ns':1000000000,'wakeups':2,'polls':true")
#define COMPUTING(tid) THREAD(tid, "none", PYTHON ",'cpu_ns':2000000000")
#define LAUNCHED THREAD(1, "child", ",'peers':[2]") SCRIPT(2, ",'parent':1")
#define FILE_LOCKED(pid, holder) SCRIPT(pid, "") THREAD(pid, "file_lock", PYTHON ",'wait_name':'/" #holder "','peers_known':true,'peers':[" #holder "]")
#define ASKING SCRIPT(1, "") THREAD(1, "socket", PYTHON ",'peers_known':true,'peers':[2]")
#define EXITING SCRIPT(1, "") THREAD(1, "join", ",'owner':4,'python':[{'function':'_shutdown','file':'/lib/python3.11/threading.py'}]")
#define NAMED(job, more) FIRST(HERE(2)) MEMBER(job, 0, HERE(3)) CALLER(1, ",'step':'0xa'") PROCESS(3, "," TASK(job, 0)) CLUSTER(HERE(2)) MEMBER(job, 0, HERE(3)) THREAD(3, "server", "") STEP(a, "") NODE("done", "give", ON("sum")) NODE("running", "take", ON("sum")) RESOURCE("accumulator", "sum", "") SECOND("") MEMBER(job, 0, HERE(3)) THREAD(2, more, "")
#define BY_SOCKET PROCESS(1, ",'source':'socket'")
#define TIMED(runs, age) ",'moved':true,'usual_ns':10,'longest_ns':20,'good_runs':" #runs ",'age_ns':" #age
#define RANK_AT(pid, index, cluster, more) SCRIPT(pid, ",'runtime':'pytorch','task':'rank " #index "','cluster':'" cluster "'" more)
#define RANK(pid, index, more) RANK_AT(pid, index, "s", more)
#define GROUP(key, size, more) RECORD("collective_group", "'key':" #key ",'size':" #size ",'name':'" #key "','backend':'gloo','members':[{'job':'rank','first':0,'count':" #size "}]" more)
#define ISSUED(count) ",'issued':" #count
#define IN_OP(pid, op, action, node, thread) CALLER(pid, thread) RECORD("step", "'outstanding':1" BY(pid)) RECORD("node", "'name':'n','state':'running','op':'" op "','action':'" action "'" node)
#define NUMBER(group, instance) ",'group':" #group ",'group_size':2,'instance':" #instance
#define WAITING_AS(pid, op, node, thread) IN_OP(pid, op, "collective", NUMBER(1, 5) node, thread) GROUP(1, 2, ISSUED(5))
#define WAITING(pid, op) WAITING_AS(pid, op, "", "")
#define BEHIND(thread) RANK(1, 0, "") WAITING(1, "all_reduce") RANK(2, 1, "") thread GROUP(1, 2, ISSUED(4))
#define SHAPES(first, second) RANK(1, 0, "") WAITING_AS(1, "all_reduce", ",'shape':'" first "'", "") RANK(2, 1, "") WAITING_AS(2, "all_reduce", ",'shape':'" second "'", "")
#define AT_STORE(more) RANK(1, 0, ",'knows_clients':true,'clients':[1]" more)
#define RAISED(line) ",'exception':'ValueError','raised_at':'f, f.py:" #line "'"
#define TRANSFER(pid, op, action, other) IN_OP(pid, op, action, ",'peer':'rank " #other "'", "")
#define IN_GROUP(pid, own, other) IN_OP(pid, "barrier", "collective", NUMBER(own, 1), "") GROUP(own, 2, ISSUED(1)) GROUP(other, 2, ISSUED(0))
#define LOADING(pid) THREAD(pid, "pipe_read", PYTHON ",'object':'batch','batch':3,'wakeups':1,'peers':[9]")
#define LOADER(thread) SCRIPT(9, ",'parent':2,'loader_worker':0") thread
#define IN_OPENMP RECORD("stack", "'frames':[{'module':'libgomp.so.1'}]") THREAD(1, "condition", ",'stack':0")
#define FAILURE(more) RECORD("failure", "'entry':'Run','last_ns':5000000000" more)
// NOLINTEND(bugprone-macro-parentheses)

static const struct {
	/** The verdict and the first finding, then both again after the patience if they change. */
	const char *expected;
	const char *records;
} cases[] = {
	{ "hung peer-stopped", FIRST(HERE(2)) RECEIVING SECOND(",'state':'stopped'") },
	{ "hung peer-gone", FIRST(ABSENT) RECEIVING },
	{ "unknown, then hung kernel-blocked", FIRST(HERE(2)) RECEIVING SECOND("") SENDING("file") },
	{ "hung kernel-blocked", FIRST(HERE(2)) RECEIVING SECOND("") SENDING("sleep") },
	{ "busy", FIRST(HERE(2)) RECEIVING SECOND("") SENDING("none") },
	{ "unknown", FIRST(ELSEWHERE) RECEIVING },
	{ "unknown, then hung kernel-blocked", FIRST(HERE(2)) RECEIVING SECOND("") },
	{ "unknown", FIRST(HERE(2)) RECEIVING SECOND(",'state':'unreadable'") },

	{ "hung kernel-blocked", FIRST(HERE(2)) TWICE_RECEIVING SECOND("") SENDING("sleep") NODE("done", "send", ",'channel':'y'") },
	{ "unknown, then hung kernel-blocked", FIRST(HERE(2)) TWICE_RECEIVING SECOND("") SENDING("sleep") NODE("waiting", "send", ",'channel':'y','inputs':[0]") },

	{ "unknown, then hung peer-not-started", FIRST(ABSENT) CALLER(1, "") },
	{ "unknown", FIRST(ELSEWHERE) CALLER(1, "") },
	{ "idle", FIRST(ABSENT) THREAD(1, "server", "") },

	{ "hung collective-mismatch", FIRST(HERE(2)) REDUCING(1, 7) SECOND("") REDUCING(2, 8) },
	{ "hung collective-member-missing", FIRST(HERE(2)) REDUCING(1, 7) SECOND("") THREAD(2, "sleep", "") },
	{ "hung collective-member-missing", ALONE REDUCING(1, 7) },
	{ "busy", FIRST(HERE(2)) REDUCING(1, 7) SECOND("") THREAD(2, "none", "") },
	{ "unknown, then hung kernel-blocked", FIRST(HERE(2)) REDUCING(1, 7) SECOND("") REDUCING(2, 7) },

	{ "unknown, then hung collective-member-missing", PAIRS(NAPPING(1), NAPPING(1)) },
	{ "unknown, then hung collective-member-missing", PAIRS(PARKED(1), COMPUTING(1)) },
	{ "busy", PAIRS(COMPUTING(1), COMPUTING(1)) },
	{ "hung collective-member-missing", PAIRS(PARKED(1), PARKED(1)) },
	{ "hung collective-mismatch", OF_FOUR(0) IN_PAIR(1) OF_FOUR(1) IN_PAIR(2) OF_FOUR(2) IN_PAIR(3) OF_FOUR(3) IN_PAIR(4) },
	{ "unknown, then hung collective-member-missing", KNOWN_PAIRS(NAPPING(1), NAPPING(1)) },
	{ "hung collective-member-missing", KNOWN_PAIRS(PARKED(1), COMPUTING(1)) },
	{ "busy", KNOWN_PAIRS(COMPUTING(1), COMPUTING(1)) },
	{ "hung collective-mismatch", OF_FOUR(0) IN_PAIR(1) PAIR(1, 0, 2) OF_FOUR(1) NAPPING(1) OF_FOUR(2) IN_PAIR(2) PAIR(2, 0, 2) OF_FOUR(3) COMPUTING(1) },

	{ "unknown, then hung replica-missing", FIRST(ABSENT) AGGREGATING },
	{ "unknown, then hung replica-missing", FIRST(HERE(2)) AGGREGATING SECOND("") THREAD(2, "sleep", ",'timeout_ns':100000000,'wakeups':20") },
	{ "unknown, then hung replica-missing", FIRST(HERE(2)) AGGREGATING SECOND("") THREAD(2, "sleep", ",'timeout_ns':9000000000") },
	{ "busy", FIRST(HERE(2)) AGGREGATING SECOND("") THREAD(2, "none", "") },
	{ "hung replica-missing", ABANDONED SECOND("") },
	{ "unknown, then hung replica-missing", ABANDONED SECOND("") CALLER(2, ",'finished_call':true") },

	{ "unknown, then hung replica-missing", FIRST(HERE(2)) AGGREGATING SECOND("") CALLER(2, ",'finished_call':true") },
	{ "hung replicas-too-few", FIRST(HERE(2)) AGGREGATING STEP(b, "") NODE("done", "give", ON("sum")) NODE("running", "take", ON("sum")) SECOND("") CALLER(2, ",'step':'0xb'") },

	{ "hung replicas-out-of-step", FIRST(HERE(2)) AGGREGATING STEP(b, "") NODE("done", "give", ON("other")) NODE("running", "take", ON("other")) RESOURCE("accumulator", "other", "") SECOND("") CALLER(2, ",'step':'0xb'") },
	{ "busy", FIRST(HERE(2)) AGGREGATING STEP(b, ",'moved':true") SECOND("") CALLER(2, ",'step':'0xb'") },

	{ "hung collective-member-missing", BEHIND(PARKED(2)) },
	{ "busy", BEHIND(COMPUTING(2)) },
	{ "busy", BEHIND(THREAD(2, "sleep", PYTHON ",'finished_call':true")) },
	{ "unknown, then hung wait-overdue", BEHIND(NAPPING(2)) },
	{ "unknown, then hung wait-overdue", BEHIND(THREAD(2, "spin", PYTHON ",'cpu_ns':2000000000")) },
	{ "hung queue-not-fed", BEHIND(AWAITS(2, "empty_queue", "")) },
	{ "hung loader-stuck", BEHIND(LOADING(2)) LOADER(PARKED(9)) },
	{ "unknown, then hung loader-stuck", BEHIND(LOADING(2)) LOADER(NAPPING(9)) },
	{ "busy", BEHIND(LOADING(2)) LOADER(COMPUTING(9)) },
	{ "unknown", BEHIND(LOADING(2)) },
	{ "unknown", BEHIND(PARKED(2)) RANK(3, 1, "") COMPUTING(3) },
	{ "unknown", RANK(1, 0, "") WAITING(1, "barrier") RANK_AT(2, 1, "another", "") PARKED(2) },
	{ "hung collective-member-missing", RANK_AT(1, 0, "a b", "") WAITING(1, "barrier") RANK_AT(2, 1, "b c", "") PARKED(2) },
	{ "unknown, then hung wait-overdue", RANK(1, 0, "") WAITING(1, "barrier") RANK(2, 1, "") PARKED(2) GROUP(1, 2, "") },
	{ "unknown, then hung collective-stalled", RANK(1, 0, "") WAITING(1, "barrier") RANK(2, 1, "") PARKED(2) GROUP(1, 2, ISSUED(5)) },
	{ "busy", RANK(1, 0, "") WAITING(1, "barrier") THREAD(4, "none", ",'role':'helper','cpu_ns':2000000000") RANK(2, 1, "") WAITING(2, "barrier") },

	{ "hung collective-mismatch", RANK(1, 0, "") WAITING(1, "barrier") RANK(2, 1, "") WAITING(2, "all_reduce") COMPUTING(4) },
	{ "hung collective-mismatch", RANK(1, 0, "") IN_GROUP(1, 1, 2) RANK(2, 1, "") IN_GROUP(2, 2, 1) },
	{ "hung collective-mismatch", SHAPES("f32[2, 3]", "f32[7]") },
	{ "hung collective-mismatch", SHAPES("f32[6]", "f64[6]") },
	{ "unknown, then hung collective-stalled", SHAPES("f32[2, 3]", "f32[6]") },
	{ "unknown, then hung collective-stalled", SHAPES("f32[]", "[1]") },
	{ "hung error-not-raised", RANK(1, 0, "") WAITING(1, "all_reduce") RANK(2, 1, "") WAITING_AS(2, "barrier", "", RAISED(1)) },
	{ "hung collective-mismatch", RANK(1, 0, "") WAITING_AS(1, "all_reduce", "", RAISED(1)) RANK(2, 1, "") WAITING_AS(2, "barrier", "", RAISED(1)) },
	{ "busy", BEHIND(THREAD(2, "none", PYTHON ",'cpu_ns':2000000000" RAISED(1))) },
	{ "hung gradient-missing", RANK(1, 0, "") WAITING(1, "all_reduce") RANK(2, 1, ",'without_gradient':[{'name':'w'}]") WAITING(2, "barrier") },
	{ "hung collective-mismatch", RANK(1, 0, "") WAITING(1, "all_gather") RANK(2, 1, ",'without_gradient':[{'name':'w'}]") WAITING(2, "barrier") },

	{ "hung peer-gone", AT_STORE("") WAITING(1, "barrier") },
	{ "unknown", AT_STORE(",'client_hosts':'10.0.0.2'") WAITING(1, "barrier") },
	{ "hung peer-gone", RECORD("host", "'name':'b','addresses':'10.0.0.2'") AT_STORE(",'client_hosts':'10.0.0.2'") WAITING(1, "barrier") },
	{ "unknown", RANK(1, 0, ",'knows_clients':true,'clients':[1,2]") WAITING(1, "barrier") },
	{ "unknown, then hung peer-not-started", AT_STORE("") WAITING(1, "init_process_group") },

	{ "hung transfer-unmatched", RANK(1, 0, "") TRANSFER(1, "recv", "receive", 1) RANK(2, 1, "") TRANSFER(2, "recv", "receive", 0) },
	{ "hung transfer-unmatched", RANK(1, 0, "") TRANSFER(1, "send", "send", 1) RANK(2, 1, "") PARKED(2) },
	{ "busy", RANK(1, 0, "") TRANSFER(1, "send", "send", 1) RANK(2, 1, "") COMPUTING(2) },
	{ "unknown, then hung transfer-unmatched", RANK(1, 0, "") TRANSFER(1, "send", "send", 1) RANK(2, 1, "") TRANSFER(2, "recv", "receive", 0) },

	{ "hung fork-after-start", PROCESS(1, ",'forked':true") IN_OPENMP },
	{ "unknown, then hung wait-overdue", ALONE IN_OPENMP },
	{ "busy", PROCESS(1, ",'forked':true") IN_OPENMP THREAD(4, "none", ",'role':'helper','stack':0,'cpu_ns':2000000000") },

	{ "hung gradients-not-taken", ALONE USING("take", "") RECORD("node", "'name':'g','op':'AccumulatorApplyGradient','state':'done','action':'give'") },
	{ "hung resource-not-fed", ALONE USING("take", "") },
	{ "hung resource-not-fed", ALONE USING("take", "") CALLER(4, ",'daemon':true,'finished_call':true") },
	{ "healthy resource-not-fed", ALONE USING("take", "") CALLER(4, ",'finished_call':true") },
	{ "hung resource-not-fed", ALONE USING("take", "") PROCESS(2, "") CALLER(2, ",'finished_call':true") },
	{ "hung resource-not-fed", ALONE USING("take", "") THREAD(4, "sleep", ",'daemon':true,'timeout_ns':9000000000") },
	{ "unknown, then hung resource-not-fed", ALONE USING("take", "") THREAD(4, "sleep", PYTHON ",'daemon':true,'timeout_ns':9000000000") },
	{ "busy", PROCESS(9, "") USING("take", "") CALLER(9, "") WORKER(3, "none", "") STEP(b, BY(9)) NODE("running", "compute", ",'tid':3,'depth':5") },
	{ "busy", ALONE USING("take", ",'moved':true") },
	{ "unknown, then hung resource-not-fed", ALONE USING("take", "") THREAD(4, "none", "") },
	{ "unknown", RECORD("process", "'host':'h','pid':1") USING("take", "") },

	{ "hung resource-not-drained", ALONE USING("give", "") },
	{ "idle", PROCESS(9, "") THREAD(9, "sleep", "") USING("give", "") },
	{ "hung resource-not-drained", PROCESS(9, "") THREAD(9, "join", ",'owner':1") USING("give", "") },

	{ "hung fork-after-start", FORKED },
	{ "busy", FORKED WORKER(3, "none", "") },

	{ "hung lock-cycle", ALONE LOCKING(1, "a", "b") LOCKING(4, "b", "a") RESOURCE("mutex", "a", "") RESOURCE("mutex", "b", "") },
	{ "hung lock-cycle", ALONE MUTEX(1, ",'owner':4") MUTEX(4, ",'owner':1") },
	{ "unknown, then hung wait-overdue", ALONE MUTEX(1, ",'owner':4,'wakeups':5") MUTEX(4, ",'owner':1") },
	{ "hung lock-owner-gone", ALONE MUTEX(1, ",'owner_gone':true") },
	{ "unknown, then hung wait-overdue", ALONE MUTEX(1, "") },

	{ "hung gil-held", ALONE THREAD(1, "gil", ",'owner':4,'wakeups':400") THREAD(4, "sleep", "") },
	{ "busy", ALONE THREAD(1, "gil", ",'owner':4,'wakeups':400") THREAD(4, "none", "") },

	{ "hung thread-pool-exhausted", ALONE REENTERING },
	{ "busy", ALONE REENTERING WORKER(4, "none", "") },

	{ "hung input-starved", ALONE IN_KERNEL("iterate", "condition", PYTHON ",'object':'event'") },
	{ "unknown, then hung input-starved", ALONE IN_KERNEL("iterate", "condition", PYTHON) },
	{ "unknown, then hung input-starved", ALONE IN_KERNEL("iterate", "condition", PYTHON ",'wakeups':3") },
	{ "unknown, then hung wait-overdue", ALONE CALLER(1, ",'stages':[{'address':'0x1','name':'Root'}]") },
	{ "hung input-starved", ALONE CALLER(1, ",'stages':[{'address':'0x1','name':'Root'},{'address':'0x2','name':'Prefetch'}]") AWAITS(3, "event", ",'stages':[{'address':'0x2','name':'Prefetch'}]") },
	{ "unknown, then hung kernel-blocked", ALONE IN_KERNEL("compute", "socket", "") },
	{ "unknown, then hung kernel-blocked", ALONE IN_KERNEL("compute", "socket", ",'timeout_ns':500000000,'wakeups':4") },
	{ "unknown, then hung kernel-blocked", ALONE IN_KERNEL("compute", "socket", ",'timeout_ns':500000000,'wakeups':90") },
	{ "busy", ALONE IN_KERNEL("compute", "socket", ",'moved_bytes':90") },
	{ "unknown, then hung kernel-blocked", ALONE IN_KERNEL("compute", "network", "") },
	{ "busy", ALONE IN_KERNEL("compute", "condition", "") WORKER(4, "none", "") },

	{ "hung python-lock-deadlock", ALONE THREAD(1, "python_lock", PYTHON) },
	{ "unknown, then hung wait-overdue", ALONE THREAD(1, "python_lock", PYTHON) THREAD(4, "events", PYTHON) },

	{ "hung wait-cycle", ALONE THREAD(1, "child", ",'peers':[2]") PROCESS(2, "") THREAD(2, "pipe_write", ",'peers':[1]") },
	{ "unknown, then hung wait-overdue", ALONE THREAD(1, "child", ",'peers':[2]") THREAD(4, "events", "") PROCESS(2, "") THREAD(2, "pipe_write", ",'peers':[1]") },

	{ "hung queue-not-fed", SCRIPT(1, "") AWAITS(1, "empty_queue", "") },
	{ "busy", SCRIPT(1, "") AWAITS(1, "condition", ",'users':[3]") AWAITS(3, "condition", ",'users':[1],'daemon':true,'wakeups':9,'finished_call':true") },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") AWAITS(1, "condition", ",'users':[3]") AWAITS(3, "condition", ",'users':[1],'daemon':true,'wakeups':9") },
	{ "hung queue-not-fed", SCRIPT(1, "") AWAITS(1, "empty_queue", ",'wakeups':9,'woke_in_vain':true") },
	{ "busy", SCRIPT(1, "") AWAITS(1, "empty_queue", ",'users':[4]") COMPUTING(4) },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") AWAITS(1, "empty_queue", ",'users':[4]") NAPPING(4) },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") AWAITS(1, "empty_queue", "") COMPUTING(4) },
	{ "healthy", SCRIPT(1, "") AWAITS(1, "empty_queue", ",'finished_wait':true") },
	{ "idle", SCRIPT(1, "") AWAITS(1, "empty_queue", ",'users':[4]") THREAD(4, "listen", PYTHON) },
	{ "hung queue-not-drained", SCRIPT(1, "") AWAITS(1, "full_queue", "") },
	{ "hung queue-not-drained", SCRIPT(1, "") AWAITS(1, "queue_tasks", "") },
	{ "busy", SCRIPT(1, "") AWAITS(1, "queue_tasks", ",'users':[4]") COMPUTING(4) },
	{ "hung pool-task-lost", SCRIPT(1, "") AWAITS(1, "pool_result", "") },
	{ "busy", SCRIPT(1, "") AWAITS(1, "pool_result", ",'users':[4]") THREAD(4, "pipe_read", ",'peers':[2]") SCRIPT(2, ",'parent':1") COMPUTING(2) },
	{ "hung event-loop-stuck", SCRIPT(1, "") THREAD(1, "events", PYTHON ",'object':'event_loop','peers_known':true") },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") THREAD(1, "events", PYTHON ",'object':'event_loop'") },
	{ "hung wait-cannot-end", SCRIPT(1, "") AWAITS(1, "event", "") },
	{ "idle", SCRIPT(1, "") AWAITS(1, "signal", "") },
	{ "idle", SCRIPT(1, "") AWAITS(1, "unshared_event", "") },
	{ "hung exit-blocked", EXITING AWAITS(4, "full_queue", "") },
	{ "busy", EXITING COMPUTING(4) },
	{ "hung python-lock-deadlock", SCRIPT(1, "") AWAITS(1, "lock", ",'owner':4") AWAITS(4, "lock", ",'owner':1") NAPPING(5) },
	{ "busy", SCRIPT(1, "") AWAITS(1, "lock", ",'owner':4") COMPUTING(4) },
	{ "hung thread-pool-exhausted", SCRIPT(1, "") AWAITS(1, "future", ",'owner':4") AWAITS(4, "future", ",'users':[4],'only_users':true") },
	{ "busy", SCRIPT(1, "") AWAITS(1, "future", ",'owner':4") AWAITS(4, "future", ",'users':[4,5],'only_users':true") COMPUTING(5) },
	{ "hung lock-cycle", FILE_LOCKED(1, 2) FILE_LOCKED(2, 1) },
	{ "busy", FILE_LOCKED(1, 2) SCRIPT(2, "") COMPUTING(2) },
	{ "unknown, then hung wait-overdue", ASKING SCRIPT(2, ",'outside_job':true") NAPPING(2) },
	{ "hung peer-stopped", ASKING SCRIPT(2, ",'outside_job':true,'state':'stopped'") },

	{ "hung queue-not-fed", ALONE LAUNCHED AWAITS(2, "empty_queue", "") },
	{ "busy", ALONE LAUNCHED COMPUTING(2) },
	{ "idle", ALONE LAUNCHED THREAD(2, "listen", PYTHON) },
	{ "idle", SCRIPT(1, "") PARKED(1) },
	{ "idle", SCRIPT(1, "") THREAD(1, "terminal", PYTHON) },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") NAPPING(1) },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") THREAD(1, "spin", PYTHON ",'cpu_ns':2000000000") },
	{ "unknown, then hung wait-overdue", SCRIPT(1, "") THREAD(1, "condition", PYTHON) },
	{ "hung resource-not-fed", ALONE USING("take", "") WORKER(3, "sleep", ",'timeout_ns':10000,'wakeups':25000,'cpu_ns':400000000") },
	{ "unknown", ALONE CALLER(1, "") STEP(a, BY(1)) NODE("running", "take", ON("q")) RESOURCE("stream", "q", "") },
	{ "unknown", SCRIPT(1, "") AWAITS(1, "channel", "") },

	{ "busy loop-not-ending", ALONE CALLER(1, "") STEP(a, BY(1) ",'moved':true") NODE("running", "compute", ",'loop':'l'") },
	{ "busy step-overrun", ALONE CALLER(1, "") STEP(a, BY(1) TIMED(50, 900)) },
	{ "busy", ALONE CALLER(1, "") STEP(a, BY(1) TIMED(50, 90)) },
	{ "busy", ALONE CALLER(1, "") STEP(a, BY(1) TIMED(1, 900)) },

	{ "unknown", BY_SOCKET USING("take", "") },
	{ "hung resource-not-fed", BY_SOCKET CALLER(1, ",'call_ns':70000000000") STEP(a, BY(1)) NODE("running", "take", ON("q")) RESOURCE("queue", "q", "") },
	{ "unknown", BY_SOCKET IN_KERNEL("compute", "unknown", ",'blocked_ns':9000000000") },
	{ "busy", BY_SOCKET IN_KERNEL("compute", "unknown", ",'cpu_ns':1000000000") },

	{ "error call-failed", ALONE FAILURE("") },
	{ "idle", ALONE THREAD(1, "sleep", "") FAILURE(",'calls_since':true") },
	{ "healthy", ALONE CALLER(1, ",'finished_call':true") FAILURE("") },
	{ "busy", ALONE CALLER(1, ",'call_ns':3000000000") STEP(a, BY(1) ",'moved':true") FAILURE("") },
	{ "error call-failed", ALONE CALLER(1, ",'finished_call':true") FAILURE(",'calls_since':true,'count':9,'first_ns':60000000000") },
	{ "error call-failed", PROCESS(1, ",'state':'exited','aborted':true") FAILURE(",'calls_since':true") },
	{ "idle", PROCESS(1, ",'state':'exited'") FAILURE(",'calls_since':true") },
	{ "hung resource-not-fed", ALONE USING("take", "") FAILURE("") },

	{ "healthy", ALONE CALLER(1, ",'finished_call':true") STEP(a, BY(1) ",'moved':true") NODE("running", "compute", ",'loop':'l'") },

	{ "unknown", PROCESS(1, ",'incomplete':true") CALLER(1, ",'finished_call':true") RECORD("gap", "'what':'a','why':'b','remedy':'c'") },
	{ "unknown, then hung resource-not-fed", ALONE CALLER(1, "") STEP(a, BY(1) ",'uncertain':true") NODE("running", "take", ON("q")) RESOURCE("queue", "q", "") },
};
// clang-format on

static char *outcome_of(const struct gt_snapshot *snapshot, int64_t patience_ns)
{
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, patience_ns);
	const struct gt_finding *first = gt_at(diagnosis->findings, 0);
	assert_int_equal(diagnosis->gaps->len > 0, diagnosis->verdict == GT_VERDICT_UNKNOWN);
	return g_strjoin(" ", gt_verdict_name(diagnosis->verdict), first ? first->id : NULL, NULL);
}

TEST(every_case_gets_its_verdict)
{
	int wrong = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(gt_snapshot) snapshot = make_snapshot(cases[i].records);
		g_autofree char *now = outcome_of(snapshot, GT_DEFAULT_PATIENCE_NS);
		g_autofree char *later = outcome_of(snapshot, GT_SECOND);
		g_autofree char *got =
			g_strjoin(", then ", now, g_str_equal(now, later) ? NULL : later, NULL);
		if (strcmp(got, cases[i].expected) != 0) {
			print_error("case %zu is not \"%s\" but \"%s\"\n", i, cases[i].expected,
				    got);
			wrong++;
		}
	}
	assert_int_equal(wrong, 0);
}

TEST(every_rule_has_a_case)
{
	for (const struct gt_rule *const *rule = gt_rules; *rule; rule++) {
		bool found = false;
		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
			found |= g_str_has_suffix(cases[i].expected, (*rule)->id);
		if (!found)
			fail_msg("no case for %s", (*rule)->id);
	}
}

TEST(across_hosts_the_minority_is_blamed_once)
{
	static const char *const jobs[] = {
		OF_THREE(0) IN_THREE(7) OF_THREE(1) IN_THREE(8) OF_THREE(2) IN_THREE(7),
		OF_THREE(0) IN_THREE(7) OF_THREE(1) THREAD(1, "sleep", "") OF_THREE(2) IN_THREE(7),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		g_autoptr(gt_snapshot) snapshot = make_snapshot(jobs[i]);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		assert_int_equal(diagnosis->findings->len, 1);
		const struct gt_finding *finding = diagnosis->findings->pdata[0];
		assert_int_equal(finding->suspects->len, 1);
		const struct gt_suspect *suspect = finding->suspects->pdata[0];
		assert_string_equal(suspect->task, "/job:worker/replica:0/task:1");
		g_autofree char *contrast = gt_groups_contrast(diagnosis->groups);
		assert_non_null(strstr(contrast, "; worker 1 on w1 "));
	}
}

TEST(a_server_is_not_blamed_whatever_its_job_is_called)
{
	static const char *const jobs[] = { NAMED("ps", "sleep"), NAMED("store", "sleep"),
					    NAMED("store", "server") };
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		g_autoptr(gt_snapshot) snapshot = make_snapshot(jobs[i]);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		const struct gt_finding *finding = gt_at(diagnosis->findings, 0);
		assert_non_null(finding);
		assert_int_equal(finding->suspects->len, 1);
		assert_int_equal(((struct gt_suspect *)finding->suspects->pdata[0])->pid, 2);
	}
}

TEST(advice_is_in_the_words_of_the_runtime)
{
	static const char *const jobs[] = {
		FIRST(HERE(2)) AGGREGATING SECOND(""),
		PROCESS(1, ",'runtime':'tensorflow'," TASK("worker", 0)) CLUSTER(HERE(2))
			AGGREGATING SECOND(""),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		g_autoptr(gt_snapshot) snapshot = make_snapshot(jobs[i]);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		const struct gt_finding *finding = gt_at(diagnosis->findings, 0);
		assert_non_null(finding);
		assert_int_equal(strstr(finding->advice, "StopAtStepHook") != NULL, i);
	}
}

TEST(a_stall_is_as_old_as_the_wait_that_ended_the_work)
{
	g_autoptr(gt_snapshot) snapshot = make_snapshot(
		SCRIPT(1, "") THREAD(1, "join", PYTHON ",'owner':4,'blocked_ns':7200000000000")
			AWAITS(4, "empty_queue", ",'blocked_ns':9000000000"));
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	assert_int_equal(diagnosis->verdict, GT_VERDICT_HUNG);
	assert_int_equal(diagnosis->age_ns, 9 * GT_SECOND);
}

TEST(workers_that_all_do_the_same_have_no_odd_one)
{
	g_autoptr(gt_snapshot) snapshot = make_snapshot(
		OF_THREE(0) IN_THREE(7) OF_THREE(1) IN_THREE(7) OF_THREE(2) IN_THREE(7));
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	assert_int_equal(diagnosis->groups->len, 1);
	assert_int_equal(diagnosis->findings->len, 0);
	assert_null(gt_groups_contrast(diagnosis->groups));
}

TEST(of_the_far_ends_of_a_pipe_the_unread_one_is_named)
{
	g_autoptr(gt_snapshot) snapshot = make_snapshot(
		ALONE IN_KERNEL("compute", "pipe_read", ",'peers':[2,5]") PROCESS(2, ""));
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	assert_int_equal(diagnosis->gaps->len, 1);
	const struct gt_gap *gap = diagnosis->gaps->pdata[0];
	assert_string_equal(gap->why, "it depends on pid 5, which was not read");
}

TEST(a_suspect_is_said_to_have_exited_only_if_it_has)
{
	static const char *const jobs[] = { FIRST(HERE(2)) AGGREGATING SECOND(""),
					    FIRST(HERE(2)) AGGREGATING SECOND(",'state':'exited'")
						    THREAD(2, "unknown", "") };
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		g_autoptr(gt_snapshot) snapshot = make_snapshot(jobs[i]);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		const struct gt_finding *finding = gt_at(diagnosis->findings, 0);
		assert_non_null(finding);
		assert_int_equal(g_str_has_suffix(finding->evidence->pdata[0], "has exited."), i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_case_gets_its_verdict),
		cmocka_unit_test(every_rule_has_a_case),
		cmocka_unit_test(across_hosts_the_minority_is_blamed_once),
		cmocka_unit_test(a_server_is_not_blamed_whatever_its_job_is_called),
		cmocka_unit_test(advice_is_in_the_words_of_the_runtime),
		cmocka_unit_test(a_stall_is_as_old_as_the_wait_that_ended_the_work),
		cmocka_unit_test(workers_that_all_do_the_same_have_no_odd_one),
		cmocka_unit_test(of_the_far_ends_of_a_pipe_the_unread_one_is_named),
		cmocka_unit_test(a_suspect_is_said_to_have_exited_only_if_it_has),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
