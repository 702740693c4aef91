/* A copy of the running program with its loader and libraries, which runs whatever the host's own are. */
#pragma once

/* The loader is what the kernel starts, so it gets the name that ps should show. */
#define BOOT_PROGRAM_LOADER "podfence"
#define BOOT_PROGRAM_BINARY "podfence.elf"

/* Replaces `directory` in one step. One that already holds this program is left alone, since an agent
 * that runs from it would exit. */
int boot_program_install(const char *directory);
