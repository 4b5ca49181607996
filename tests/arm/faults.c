/*
 * faults MODE OFFSET [COUNT]: a 32-bit ARM program whose data lies OFFSET bytes off, so 0 is each
 * mode's healthy twin. It prints "right" if all its results were.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used)) static

void store16(void *to, const void *from);
double swap_double(void *at, double value);
uint64_t load_pair(const void *from);

enum {
	THREADS = 4,
	PAGE = 4096,
	HANDLER_STATUS = 42,
};

static const char text[] = "0123456789abcdef";
static const char *self;
static size_t offset;
static long count = 1;

FRAME bool odroid(void)
{
	_Alignas(16) char buffer[32] = { 0 };
	store16(buffer + offset, text);
	return memcmp(buffer + offset, text, 16) == 0;
}

FRAME bool doubles(void)
{
	_Alignas(16) char buffer[32] = { 0 };
	bool right = true;
	for (long i = 0; i < count; i++)
		right &= swap_double(buffer + offset, (double)(i + 1)) == (double)i;
	return right;
}

FRAME bool vectors(void)
{
	bool right = true;
	for (long i = 0; i < count; i++)
		right &= odroid();
	return right;
}

FRAME bool pairs(void)
{
	_Alignas(16) char buffer[32];
	memcpy(buffer + offset, text, sizeof text);
	bool right = true;
	for (long i = 0; i < count; i++) {
		uint64_t pair = load_pair(buffer + offset);
		right &= memcmp(&pair, text, sizeof pair) == 0;
	}
	return right;
}

/* Plain C, with one site for each cause. */
struct range {
	int64_t first, last;
};

__attribute__((noinline)) void reset(struct range *range)
{
	range->first = range->last = 0;
}

__attribute__((noinline)) float first_weight(const float *weights)
{
	return *weights * 2;
}

__attribute__((noinline)) float mapped_weight(const float *weights)
{
	return *weights * 3;
}

__attribute__((noinline)) float packet_field(const float *field)
{
	return *field * 5;
}

/* A byte array may start anywhere, and this one does not leave that to the linker. */
extern const char model_data[];
__asm__(".section .rodata; .balign 4; .byte 0; .type model_data, %object;"
	"model_data: .float 1.5; .size model_data, 4; .text");

FRAME bool tour(void)
{
	static const float weight = 1.5F;
	char *block = memset(aligned_alloc(16, 64), 1, 64);
	reset((struct range *)(block + 4 * offset));
	bool right = memchr(block + 4 * offset, 1, sizeof(struct range)) == NULL;
	right &= packet_field(memcpy(block + offset, &weight, sizeof weight)) == 7.5F;
	right &= first_weight(offset ? (const float *)model_data : &weight) == 3;

	int file = fileno(tmpfile());
	right &= pwrite(file, &weight, sizeof weight, (off_t)offset) == sizeof weight;
	char *mapping = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
	return right && mapped_weight((float *)(mapping + offset)) == 4.5F;
}

/* The thread blocks all signals, as those of most thread pools do. */
FRAME void *work(void *unused)
{
	(void)unused;
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	return vectors() && doubles() ? &count : NULL;
}

FRAME bool threads(void)
{
	pthread_t workers[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&workers[i], NULL, work, NULL);
	bool right = true;
	for (int i = 0; i < THREADS; i++) {
		void *result;
		right &= pthread_join(workers[i], &result) == 0 && result;
	}
	return right;
}

FRAME bool forks(void)
{
	int status;
	if (fork() == 0)
		_exit(!doubles());
	return wait(&status) > 0 && status == 0 && odroid();
}

FRAME bool execs(void)
{
	if (doubles())
		execl(self, self, "odroid", offset ? "4" : "0", NULL);
	return false;
}

FRAME bool starts_others(void)
{
	char *words[] = { "sh", "-c", "exit 3", NULL };
	int status;
	pid_t child;
	return execlp("absent", "absent", NULL) < 0 &&
	       posix_spawn(&child, "/bin/sh", NULL, NULL, words, environ) == 0 &&
	       wait(&status) == child && WEXITSTATUS(status) == 3;
}

FRAME bool finds_itself(void)
{
	struct stat status;
	return stat("/bin/faults", &status) == 0;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	_exit(info->si_code == BUS_ADRALN && (uintptr_t)info->si_addr % 8 == offset ? HANDLER_STATUS
										    : 1);
}

FRAME bool own_handler(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO }, before;
	return sigaction(SIGBUS, &action, &before) == 0 && before.sa_handler == SIG_DFL && odroid();
}

FRAME bool past_the_file(void)
{
	return *(volatile char *)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
}

FRAME bool sent_signal(void)
{
	return raise(SIGBUS) == 0;
}

FRAME bool illegal(void)
{
	__builtin_trap();
}

static volatile sig_atomic_t was_told;

static void on_told(int number)
{
	was_told = number;
}

static void get_ready(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_told }, NULL);
	puts("ready");
	(void)fflush(stdout);
}

FRAME bool threads_when_told(void)
{
	for (get_ready(); !was_told;)
		usleep(10000);
	return threads();
}

/* This mode survives only while the kernel fixes its accesses. */
FRAME bool pairs_until_told(void)
{
	bool right = true;
	for (get_ready(); !was_told;)
		right &= pairs();
	return right;
}

FRAME bool system_calls(void)
{
	bool right = true;
	for (long i = 0; i < count; i++)
		right &= getppid() > 0;
	return right;
}

static double now_s(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int word_count, char **words)
{
	static const struct {
		const char *name;
		bool (*run)(void);
	} modes[] = {
		{ "odroid", odroid },
		{ "doubles", doubles },
		{ "vectors", vectors },
		{ "pairs", pairs },
		{ "tour", tour },
		{ "threads", threads },
		{ "forks", forks },
		{ "execs", execs },
		{ "starts_others", starts_others },
		{ "finds_itself", finds_itself },
		{ "own_handler", own_handler },
		{ "past_the_file", past_the_file },
		{ "sent_signal", sent_signal },
		{ "illegal", illegal },
		{ "threads_when_told", threads_when_told },
		{ "pairs_until_told", pairs_until_told },
		{ "system_calls", system_calls },
	};
	for (size_t i = 0; word_count > 2 && i < sizeof modes / sizeof *modes; i++) {
		if (strcmp(words[1], modes[i].name) != 0)
			continue;
		self = words[0];
		offset = strtoul(words[2], NULL, 10);
		count = word_count > 3 ? strtol(words[3], NULL, 10) : 1;
		double start_s = now_s();
		bool right = modes[i].run();
		puts(right ? "right" : "wrong");
		if (getenv("FAULTS_TIMED"))
			printf("%f\n", now_s() - start_s);
		return !right;
	}
	return 2;
}
