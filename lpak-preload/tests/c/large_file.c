/* Reads 1 MB from the middle of a huge file in each way, and prints the most memory that was ever resident, in KiB. */
#include "check.h"

int main(void) {
    static char buffer[1000000];
    const off_t middle = 512 << 20;
    int fd = open("video", O_RDONLY);
    CHECK(lseek(fd, middle, SEEK_SET) == middle && read(fd, buffer, sizeof buffer) == sizeof buffer);
    const char *view = mmap(NULL, 1 << 30, PROT_READ, MAP_PRIVATE, fd, 0);
    CHECK(view != MAP_FAILED && !memcmp(view + middle, buffer, sizeof buffer));
    FILE *stream = fopen("video", "rb");
    struct stat status;
    CHECK(fstat(fileno(stream), &status) == 0 && status.st_size == 1 << 30);
    CHECK(fseeko(stream, middle, SEEK_SET) == 0 && fread(buffer, sizeof buffer, 1, stream) == 1);
    FILE *other = fdopen(dup(fd), "rb");
    CHECK(other && fread(buffer, sizeof buffer, 1, other) == 1 && fclose(other) == 0);
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    printf("%ld", usage.ru_maxrss);
}
