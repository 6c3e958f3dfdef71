/* Preloaded, it gives every name two addresses on loopback. The first never answers, because its queue is full. */
#include <dlfcn.h>
#include <netdb.h>

#ifndef RTLD_NEXT
#define RTLD_NEXT ((void *)-1)
#endif

int getaddrinfo(const char *name, const char *port, const struct addrinfo *hints, struct addrinfo **out) {
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    int failure = real("127.0.0.2", port, hints, out);
    if (failure || !name) return failure;
    return real("127.0.0.1", port, hints, &(*out)->ai_next);
}

/* Rust gives the port only here. */
int connect(int fd, const struct sockaddr *address, socklen_t size) {
    int (*real)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "connect");
    if (address->sa_family == AF_INET && ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) == 0x7f000002) {
        int deaf = socket(AF_INET, SOCK_STREAM, 0);
        if (!bind(deaf, address, size) && !listen(deaf, 0)) real(socket(AF_INET, SOCK_STREAM, 0), address, size);
    }
    return real(fd, address, size);
}
