/* Runs as the packed program assets/tool. */
#include "check.h"

static void check_link(const char *link, const char *end) {
    char buffer[PATH_MAX];
    for (size_t room = 1; room < sizeof buffer; room *= 2) {
        memset(buffer, '#', sizeof buffer);
        ssize_t length = readlink(link, buffer, room);
        CHECK(length > 0 && length <= room);
        for (size_t at = length; at < sizeof buffer; at++) CHECK(buffer[at] == '#');
        buffer[length] = 0;
        CHECK(length == room || ends_with(buffer, end));
    }
}

int main(void) {
    char link[32];
    check_link("/proc/self/exe", "/assets/tool");
    sprintf(link, "/proc/self/fd/%d", open(HELLO, O_RDONLY));
    check_link(link, "/" HELLO);
    CHECK(chdir("assets/sub") == 0);
    check_link("/proc/self/cwd", "/assets/sub");
}
