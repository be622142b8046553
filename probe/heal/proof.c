#include "probe/heal/proof.h"

#include <Zydis/Zydis.h>

static bool is_part_of(ZydisRegister part, ZydisRegister whole)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) == whole;
}

// Only these can neither branch nor fault, other than through a memory operand. Division, for
// one, is missing: the JVM turns its fault into a jump.
static bool is_plain(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return instruction->mnemonic != ZYDIS_MNEMONIC_DIV &&
               instruction->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_MISC:
        return instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
    }
}

static const char *check_operand(const ZydisDecodedOperand *operand)
{
    static const char *const shared = "another instruction uses the request too";
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return is_part_of(operand->reg.value, ZYDIS_REGISTER_RSI) ? shared : NULL;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return NULL;
    if (is_part_of(operand->mem.base, ZYDIS_REGISTER_RSI) ||
        is_part_of(operand->mem.index, ZYDIS_REGISTER_RSI))
        return shared;
    // Any other access may be a null check or a safepoint poll, which leave by way of a fault.
    bool cannot_fault =
        operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
        (operand->mem.base == ZYDIS_REGISTER_RSP && operand->mem.index == ZYDIS_REGISTER_NONE);
    return cannot_fault ? NULL : "a memory access between the request and its trap may fault";
}

static const char *check_bystander(const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operands)
{
    if (!is_plain(instruction))
        return "the code may branch between the request and its trap";
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
        return NULL; // a long one has operands, but does not use them
    const char *objection = NULL;
    for (size_t i = 0; i < instruction->operand_count && !objection; i++)
        objection = check_operand(&operands[i]);
    return objection;
}

static bool is_load_of(int32_t request, const ZydisDecodedInstruction *instruction,
                       const ZydisDecodedOperand *operands)
{
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[0].reg.value == ZYDIS_REGISTER_ESI &&
           operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
           (int32_t)operands[1].imm.value.u == request;
}

// Jumps into the middle do no harm: they bring an esi of their own.
const char *ds_prove_sole_use(const struct ds_code *code, const struct ds_request_load *load,
                              uint64_t return_offset, uint64_t *ret_offset)
{
    static const char *const undecodable = "the code before the trap can't be decoded";
    if (return_offset > code->bytes.size ||
        (uint64_t)load->offset + DS_CALL_LENGTH >= return_offset)
        return undecodable;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t call = return_offset - DS_CALL_LENGTH;
    for (uint64_t offset = load->offset; offset < call; offset += instruction.length) {
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes.data + offset, call - offset,
                                                 &instruction, operands)))
            return undecodable;
        if (offset == load->offset) {
            if (!is_load_of(load->request, &instruction, operands))
                return undecodable;
            *ret_offset = offset + instruction.raw.imm[0].offset;
            continue;
        }
        const char *objection = check_bystander(&instruction, operands);
        if (objection)
            return objection;
    }
    return NULL;
}
