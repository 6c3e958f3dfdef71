/* Plain libc calls, on loose files or under the shim: load fopen|open|pieces|stat|exists LIST PREFIX */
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

static void in_pieces(const char *path) {
    int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0);
    for (ssize_t size; (size = read(fd, buffer, PIECE)) > 0;) deliver(buffer, size);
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
    switch (*words[1]) {
    case 'f': return serve(words[2], words[3], with_stream);
    case 'o': return serve(words[2], words[3], with_descriptor);
    case 'p': return serve(words[2], words[3], in_pieces);
    case 's': return serve(words[2], words[3], with_stat);
    default: return serve(words[2], words[3], with_access);
    }
}
