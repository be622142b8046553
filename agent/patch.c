// An operand may straddle a cache line, where no wide store is atomic. So only one byte of it
// changes, and a trampoline is first mapped at the address that this yields.
#include "agent/patch.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/readable.h"

#define PAGE_BYTES 4096
#define ANY (-1)

void ds_hook_entry(void);
uint64_t ds_patch_original; // where ds_hook_entry goes on to

struct instruction {
    size_t size;
    short bytes[13];
    bool optional;
};

// This fixes the stack layout and the registers that the hook relies on.
static const struct instruction prologue[] = {
    {4, {0x48, 0x83, 0xec, 0x08}, false},           // sub rsp, 8
    {4, {0x48, 0x89, 0x2c, 0x24}, false},           // mov [rsp], rbp
    {2, {0x8b, 0xf6}, true},                        // mov esi, esi
    {3, {0xc5, 0xf8, 0x77}, true},                  // vzeroupper
    {7, {0x49, 0x89, 0xa7, ANY, ANY, 0, 0}, false}, // mov [r15 + last_Java_sp], rsp
    {3, {0x49, 0x8b, 0xff}, false},                 // mov rdi, r15
    {5, {0xba, ANY, 0, 0, 0}, true},                // mov edx, mode
};

#define ANY32 ANY, ANY, ANY, ANY
static const struct instruction near_call = {5, {0xe8, ANY32}, false};
static const struct instruction far_calls[] = {
    {13, {0x49, 0xba, ANY32, ANY32, 0x41, 0xff, 0xd2}, false}, // through r10
    {12, {0x48, 0xb8, ANY32, ANY32, 0xff, 0xd0}, false},       // through rax
};

struct call {
    uint8_t *operand;
    bool near; // the operand is a rel32, else an imm64
};

static bool matches(const struct instruction *instruction, const uint8_t *code, const uint8_t *end)
{
    if ((size_t)(end - code) < instruction->size)
        return false;
    for (size_t i = 0; i < instruction->size; i++) {
        if (instruction->bytes[i] != ANY && instruction->bytes[i] != code[i])
            return false;
    }
    return true;
}

static bool find_call(uint8_t *code, const uint8_t *end, struct call *ret)
{
    for (size_t i = 0; i < sizeof(prologue) / sizeof(prologue[0]); i++) {
        if (matches(&prologue[i], code, end))
            code += prologue[i].size;
        else if (!prologue[i].optional)
            return false;
    }
    ret->near = matches(&near_call, code, end);
    ret->operand = code + (ret->near ? 1 : 2);
    return ret->near || matches(&far_calls[0], code, end) || matches(&far_calls[1], code, end);
}

/** Where the call would lead if byte @p index of its operand were @p value. */
static uint8_t *target_with(const struct call *call, size_t index, uint8_t value)
{
    union {
        uint8_t bytes[8];
        int32_t relative;
        uint8_t *absolute;
    } operand;
    memcpy(operand.bytes, call->operand, sizeof(operand));
    operand.bytes[index] = value;
    return call->near ? call->operand + sizeof(int32_t) + operand.relative : operand.absolute;
}

static bool in_libjvm(JavaVM *vm, const void *address)
{
    Dl_info jvm, other;
    return dladdr(*vm, &jvm) && dladdr(address, &other) && jvm.dli_fbase == other.dli_fbase;
}

/** @p address may be anything. */
static bool is_trampoline(const uint8_t *address)
{
    const struct ds_trampoline *trampoline = (const void *)address;
    return ds_is_readable((uintptr_t)address) &&
           ds_is_readable((uintptr_t)address + sizeof(*trampoline) - 1) &&
           trampoline->magic == DS_TRAMPOLINE_MAGIC;
}

static bool map_trampoline(uint8_t *address)
{
    const struct ds_trampoline trampoline = {
        .jump = {0xff, 0x25, offsetof(struct ds_trampoline, hook) - 6, 0, 0, 0, 0xcc, 0xcc},
        .magic = DS_TRAMPOLINE_MAGIC,
        .hook = (uintptr_t)ds_hook_entry,
        .original = ds_patch_original,
        .version = DS_CHANNEL_VERSION,
    };
    size_t offset = (uintptr_t)address % PAGE_BYTES, size = offset + sizeof(trampoline);
    // Only a hint, which the kernel follows if the place is free: nothing can be replaced.
    uint8_t *page =
        mmap(address - offset, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    if (page == address - offset) {
        memcpy(address, &trampoline, sizeof(trampoline));
        if (mprotect(page, size, PROT_READ | PROT_EXEC) == 0)
            return true;
    }
    munmap(page, size);
    return false;
}

static bool redirect_by_byte(const struct call *call, size_t index)
{
    uint8_t old = call->operand[index];
    // Nearest first, to stay among the libraries and away from where the main stack grows.
    for (int i = 1; i <= UINT8_MAX; i++) {
        uint8_t value = (uint8_t)(i % 2 ? old - (i + 1) / 2 : old + i / 2);
        if (map_trampoline(target_with(call, index, value))) {
            __atomic_store_n(&call->operand[index], value, __ATOMIC_SEQ_CST);
            return true;
        }
    }
    return false;
}

enum ds_agent_status ds_patch_blob(JavaVM *vm, uint8_t *code, size_t size, bool share)
{
    struct call call;
    if (size < sizeof(uint64_t) || !find_call(code, code + size - sizeof(uint64_t), &call))
        return DS_AGENT_UNKNOWN_CODE;
    uint8_t *target = target_with(&call, 0, call.operand[0]);
    if (!in_libjvm(vm, target)) {
        if (!is_trampoline(target))
            return DS_AGENT_UNKNOWN_CODE;
        if (!share)
            return DS_AGENT_ALREADY_LOADED;
    }
    ds_patch_original = (uintptr_t)target;
    // Steps of 16 MB, of 64 kB and, where the operand allows, of 4 GB.
    bool done = redirect_by_byte(&call, 3) || redirect_by_byte(&call, 2) ||
                (!call.near && redirect_by_byte(&call, 4));
    return done ? DS_AGENT_OK : DS_AGENT_NO_TRAMPOLINE;
}
