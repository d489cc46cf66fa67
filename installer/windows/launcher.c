/* Runs Brothcast on the Python in the runtime folder, inside this very process, so that the task bar,
   Ctrl+C and the Task Scheduler all deal with one program. With WINDOWED, it has no console. */

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#ifdef WINDOWED
#define RUNTIME L"\\..\\runtime"
#define complain(text) MessageBoxW(NULL, text, L"Brothcast", MB_ICONERROR)
#else
#define RUNTIME L"\\..\\..\\runtime"
#define complain(text) fputws(L"brothcast: " text L"\n", stderr)
#endif

#define LONGEST_PATH 32768
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef int (*PythonMain)(int, wchar_t **);

static PythonMain load_python(void) {
    static wchar_t launcher[LONGEST_PATH + 32], runtime[LONGEST_PATH + 32];
    if (!GetModuleFileNameW(NULL, launcher, LONGEST_PATH) ||
        !GetFullPathNameW(wcscat(launcher, RUNTIME), LONGEST_PATH, runtime, NULL))
        return NULL;
    /* This also stops Windows from looking for libraries in the folder of a project. */
    SetDllDirectoryW(runtime);
    HMODULE python = LoadLibraryW(wcscat(runtime, L"\\python311.dll"));
    return python ? (PythonMain)(void *)GetProcAddress(python, "Py_Main") : NULL;
}

int wmain(int count, wchar_t **given) {
    /* UTF-8, since a pipe would otherwise be in a code page that cannot hold every batch's name. */
    wchar_t *start[] = {given[0], L"-I", L"-B", L"-X", L"utf8", L"-m", L"main"};
    wchar_t **arguments = calloc(COUNT(start) + count, sizeof(*arguments));
    PythonMain python = load_python();
    if (!python || !arguments) {
        complain(L"The runtime folder is missing or damaged. Unpack the whole zip, or install again.");
        return 1;
    }
    memcpy(arguments, start, sizeof(start));
    memcpy(arguments + COUNT(start), given + 1, (count - 1) * sizeof(*given));
    int status = python(COUNT(start) + count - 1, arguments);
#ifdef WINDOWED
    /* A scheduled command has more arguments, and nobody to dismiss a message. */
    if (status == 1 && count <= 2)
        complain(L"Brothcast stopped with an error. To see it, run bin\\brothcast.exe in a command prompt.");
#endif
    return status;
}
