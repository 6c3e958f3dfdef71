/* Prints what a program can learn of itself, in each of the usual ways. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int count, char **words) {
    char link[4096] = "", name[17] = "", *real = realpath("/proc/self/exe", NULL);
    struct stat by_link, by_path;
    if (readlink("/proc/self/exe", link, sizeof link - 1) < 0 || !real || prctl(PR_GET_NAME, name)) return 1;
    if (stat("/proc/self/exe", &by_link) || stat(link, &by_path)) return 2;
    int agree = !strcmp(link, real) && !strcmp(link, words[0]) && by_link.st_size == by_path.st_size;
    printf("%s %s %s %d\n", link, name, agree ? "agree" : "differ", count - 1);
    fflush(stdout);
    /* As a game does to restart. It must not get the bundle's arguments again. */
    return count > 1 ? execl(link, link, NULL) : 0;
}
