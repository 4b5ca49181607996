#include "inspector/source/host.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "common/process/sockets.h"

static char *own_addresses(void)
{
	struct ifaddrs *all;
	if (getifaddrs(&all) != 0)
		return NULL;
	GString *words = g_string_new(NULL);
	for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
		const void *address = each->ifa_addr;
		int family = address ? each->ifa_addr->sa_family : AF_UNSPEC;
		if (each->ifa_flags & IFF_LOOPBACK || (family != AF_INET && family != AF_INET6))
			continue;
		const struct sockaddr_in *v4 = address;
		const struct sockaddr_in6 *v6 = address;
		char text[INET6_ADDRSTRLEN];
		if (inet_ntop(family,
			      family == AF_INET ? (const void *)&v4->sin_addr : &v6->sin6_addr,
			      text, sizeof text))
			g_string_append_printf(words, "%s%s", words->len ? " " : "", text);
	}
	freeifaddrs(all);
	return g_string_free(words, words->len == 0);
}

void gt_host_describe(struct gt_host *host)
{
	host->name = g_strdup(g_get_host_name());
	// Leaving `addresses` NULL says that the ports are unknown, rather than that none is open.
	if (access("/proc/self/net/tcp", R_OK) != 0)
		return;
	host->addresses = own_addresses();
	g_autoptr(GArray) sockets = gt_tcp_sockets(getpid());
	for (unsigned i = 0; i < sockets->len; i++)
		if (g_array_index(sockets, struct gt_tcp_socket, i).listening)
			gt_number_add(host->ports,
				      g_array_index(sockets, struct gt_tcp_socket, i).local_port);
}
