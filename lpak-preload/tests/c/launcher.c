/* Becomes the program that its arguments name. It needs no headers, so a 32-bit libc is enough to build it. */
int execve(const char *, char **, char **);
void _exit(int);

#ifdef __i386__
__asm__(".globl _start; _start: push %esp; call launch");

void launch(long *stack) {
    char **arguments = (char **)stack + 1;
    execve(arguments[1], arguments + 1, arguments + *stack + 1);
    _exit(127);
}
#else
int main(int count, char **arguments, char **variables) {
    execve(arguments[1], arguments + 1, variables);
    _exit(127);
}
#endif
