#include "probe/hotspot/trap_decoder.h"

#include <Zydis/Zydis.h>

#define CALL_OPCODE 0xe8
#define STORE_OPCODE 0x89
#define REGISTER_MODE 3
#define FURTHEST_LOAD 65536

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t operand_count;
};

// Spills make up most of the code before a trap, and write no register.
static bool is_store(const ZydisDecodedInstruction *decoded)
{
    return decoded->mnemonic == ZYDIS_MNEMONIC_MOV && decoded->opcode == STORE_OPCODE &&
           decoded->raw.modrm.mod != REGISTER_MODE;
}

static bool decode(const struct ds_code *code, size_t offset, size_t end, struct instruction *ret)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (offset >= end || end > code->bytes.size ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code->bytes.data + offset,
                                                    end - offset, &ret->decoded)))
        return false;
    ret->operand_count = is_store(&ret->decoded) ? 0 : ret->decoded.operand_count;
    return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &ret->decoded, ret->operands,
                                                   (uint8_t)ret->operand_count));
}

static bool writes(const struct instruction *instruction, ZydisRegister wanted)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
                wanted)
            return true;
    }
    return false;
}

static bool loads_constant(const struct instruction *instruction)
{
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV && instruction->operand_count == 2 &&
           instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           instruction->operands[0].size >= 32 &&
           instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

// After these, the next instruction is reached from elsewhere or with its registers changed.
static bool breaks_the_line(const struct instruction *instruction)
{
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_INTERRUPT ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_HLT ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_UD2;
}

bool ds_is_call_to(const struct ds_code *code, uint64_t return_offset, uint64_t target)
{
    int32_t displacement;
    if (return_offset < DS_CALL_LENGTH || return_offset > code->bytes.size ||
        code->bytes.data[return_offset - DS_CALL_LENGTH] != CALL_OPCODE)
        return false;
    memcpy(&displacement, code->bytes.data + return_offset - sizeof(displacement),
           sizeof(displacement));
    return code->address + return_offset + (uint64_t)(int64_t)displacement == target;
}

enum outcome {
    UNTOUCHED,
    LOADED,
    SPOILED,
};

/** What the instructions from @p offset to @p end leave in esi. */
static enum outcome follow_esi(const struct ds_code *code, size_t offset, size_t end,
                               struct ds_request_load *load)
{
    enum outcome outcome = UNTOUCHED;
    for (struct instruction instruction; offset < end; offset += instruction.decoded.length) {
        if (!decode(code, offset, end, &instruction))
            return SPOILED;
        if (breaks_the_line(&instruction)) {
            outcome = SPOILED;
        } else if (writes(&instruction, ZYDIS_REGISTER_RSI)) {
            outcome = loads_constant(&instruction) ? LOADED : SPOILED;
            if (outcome == LOADED)
                *load = (struct ds_request_load){(int32_t)instruction.operands[1].imm.value.u,
                                                 (uint32_t)offset, instruction.decoded.length};
        }
    }
    return outcome;
}

// Every path to a call passes the same request, so following the one that falls through will do.
bool ds_decode_request(const struct ds_code *code, const struct ds_pc_record *pcs, size_t index,
                       struct ds_request_load *ret)
{
    if (pcs[index].pc_offset < DS_CALL_LENGTH)
        return false;
    size_t call = pcs[index].pc_offset - DS_CALL_LENGTH;
    enum outcome outcome = UNTOUCHED;
    for (size_t end = call; outcome == UNTOUCHED && end;) {
        size_t start = index ? pcs[--index].pc_offset : 0;
        if (start >= end)
            continue;
        outcome = call - start > FURTHEST_LOAD ? SPOILED : follow_esi(code, start, end, ret);
        end = start;
    }
    return outcome == LOADED;
}

uint64_t ds_first_call_target(const struct ds_code *code)
{
    struct instruction current, previous = {0};
    for (size_t offset = 0; decode(code, offset, code->bytes.size, &current);
         offset += current.decoded.length, previous = current) {
        if (current.decoded.mnemonic != ZYDIS_MNEMONIC_CALL)
            continue;
        const ZydisDecodedOperand *callee = &current.operands[0];
        if (callee->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return code->address + offset + current.decoded.length + callee->imm.value.u;
        bool is_far = callee->type == ZYDIS_OPERAND_TYPE_REGISTER && loads_constant(&previous) &&
                      writes(&previous, callee->reg.value);
        return is_far ? previous.operands[1].imm.value.u : 0;
    }
    return 0;
}
