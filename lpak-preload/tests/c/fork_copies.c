#include "check.h"

#define COUNT 8

/* How many files in memory this process has filled. It asks the kernel, since the shim would hide them. */
static int count_copies(void) {
    ino_t seen[1024];
    int count = 0;
    for (int fd = 3; fd < 1024; fd++) {
        struct stat status;
        if (unseen(SYS_fstat, fd, (long)&status) != 0 || status.st_nlink > 0 || status.st_blocks * 512 < BIG_SIZE) continue;
        int at = 0;
        for (seen[count] = status.st_ino; seen[at] != status.st_ino;) at++;
        count += at == count;
    }
    return count;
}

static void check_next_byte(int fd, int offset) {
    unsigned char byte;
    CHECK(read(fd, &byte, 1) == 1 && byte == offset);
}

int main(void) {
    int descriptors[COUNT];
    for (int i = 0; i < COUNT; i++) CHECK(lseek(descriptors[i] = open(BIG, O_RDONLY), i, SEEK_SET) == i);
    pid_t child = fork();
    for (int i = 0; child == 0 && i < COUNT; i++) check_next_byte(descriptors[i], i);
    if (child == 0) _exit(0);
    CHECK(succeeds(child) && count_copies() == 0);

    /* Each keeps an offset of its own, shared with the child, when all have become real. */
    for (int i = 0; i < COUNT; i++) check_next_byte(dup(descriptors[i]), i + 1);
    CHECK(count_copies() == 1);
}
