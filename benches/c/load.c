/* Plain libc calls, on loose files or under the shim: load fopen|open|stat|exists LIST PREFIX */
#include "contender.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void with_stream(const char *path) {
    FILE *stream = fopen(path, "rb");
    REQUIRE(stream);
    deliver(buffer, fread(buffer, 1, sizeof buffer, stream));
    fclose(stream);
}

static void with_descriptor(const char *path) {
    struct stat status;
    int fd = open(path, O_RDONLY);
    REQUIRE(fstat(fd, &status) == 0 && read(fd, buffer, status.st_size) == status.st_size);
    deliver(buffer, status.st_size);
    close(fd);
}

static void with_stat(const char *path) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0);
    deliver(&status.st_size, sizeof status.st_size);
}

static void with_access(const char *path) { deliver(&(char){access(path, F_OK) == 0}, 1); }

int main(int count, char **words) {
    REQUIRE(count == 4);
    const char *mode = words[1];
    return serve(words[2], words[3], *mode == 'f' ? with_stream : *mode == 'o' ? with_descriptor : *mode == 's' ? with_stat : with_access);
}
