/* As bcryptprimitives.dll beside lpak.exe, it counts that program's calls that change a file, and fails the one whose number
 * is %FAIL_AT%. That kills the process. With %DISK_IS_FULL%, that call fails for lack of room instead, and so does each
 * later one that needs room. It makes the file "failed". */
#include "process_prng.c"
#include <stdlib.h>
#include <string.h>
#include <winternl.h>

static int fails(int needs_room) {
    static LONG count;
    int past = InterlockedIncrement(&count) - atoi(getenv("FAIL_AT"));
    if (past == 0) CloseHandle(CreateFileA("failed", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL));
    if (past == 0 && !getenv("DISK_IS_FULL")) TerminateProcess(GetCurrentProcess(), 9);
    if (past < 0 || (past > 0 && !needs_room)) return 0;
    SetLastError(ERROR_DISK_FULL);
    return 1;
}

static BOOL WINAPI move(LPCWSTR from, LPCWSTR to, DWORD flags) { return !fails(0) && MoveFileExW(from, to, flags); }
static BOOL WINAPI delete(LPCWSTR path) { return !fails(0) && DeleteFileW(path); }
static BOOL WINAPI add_link(LPCWSTR to, LPCWSTR from, void *rights) { return !fails(1) && CreateHardLinkW(to, from, rights); }

static BOOL WINAPI add_folder(LPCWSTR path, void *rights) {
    return !(GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES && fails(1)) && CreateDirectoryW(path, rights);
}

typedef NTSTATUS WINAPI Write(HANDLE, HANDLE, void *, void *, void *, void *, ULONG, void *, void *);

static NTSTATUS WINAPI write_file(HANDLE file, HANDLE event, void *routine, void *context, void *status, void *bytes, ULONG size,
                                  void *offset, void *key) {
    int is_output = file == GetStdHandle(STD_OUTPUT_HANDLE) || file == GetStdHandle(STD_ERROR_HANDLE);
    if (!is_output && fails(1)) return 0xC000007F; /* STATUS_DISK_FULL */
    Write *real = (Write *)GetProcAddress(GetModuleHandleA("ntdll"), "NtWriteFile");
    return real(file, event, routine, context, status, bytes, size, offset, key);
}

static void replace_import(const char *name, void *replacement) {
    char *program = (char *)GetModuleHandleA(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress, old;
    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(program + imports); library->Name; library++) {
        IMAGE_THUNK_DATA *wanted = (void *)(program + library->OriginalFirstThunk);
        for (void **slot = (void *)(program + library->FirstThunk); wanted->u1.AddressOfData; wanted++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(wanted->u1.Ordinal)) continue;
            if (strcmp(((IMAGE_IMPORT_BY_NAME *)(program + wanted->u1.AddressOfData))->Name, name)) continue;
            VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &old);
            *slot = replacement;
        }
    }
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    replace_import("MoveFileExW", move);
    replace_import("DeleteFileW", delete);
    replace_import("CreateHardLinkW", add_link);
    replace_import("CreateDirectoryW", add_folder);
    replace_import("NtWriteFile", write_file);
    return TRUE;
}
