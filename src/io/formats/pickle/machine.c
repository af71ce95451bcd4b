#include "io/formats/pickle/machine.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "io/formats/pickle/constructors.h"

enum { WINDOW = 1 << 14, LONGEST_NAME = 256, SHORT_BYTES = 255, STEPS_BETWEEN_CHECKS = 1 << 18 };

typedef struct {
    fewcast_pickle *pickle;
    fewcast_arena *arena;
    fewcast_node stack, memo; /* lists */
    fewcast_node mark;        /* on the stack, and in the memo's gaps */
    uint64_t window_start;
    size_t window_size;
    unsigned char window[WINDOW];
} machine;

static fewcast_status out_of_memory(const machine *vm) {
    return fewcast_out_of_memory(vm->pickle->reader->err);
}

/* The bytes last until the next call. */
static fewcast_status take(machine *vm, size_t size, const unsigned char **out) {
    fewcast_pickle *pickle = vm->pickle;
    assert(size <= WINDOW);
    uint64_t left = pickle->bytes.size - fewcast_min(pickle->position, pickle->bytes.size);
    if (size > left) return fewcast_refuse(pickle->reader->err, "the pickle is cut short");
    fewcast_status status = FEWCAST_OK;
    if (pickle->position + size > vm->window_start + vm->window_size) {
        vm->window_start = pickle->position;
        vm->window_size = fewcast_min(WINDOW, left);
        status = fewcast_bytes_read(&pickle->bytes, vm->window_start, vm->window_size, vm->window,
                                    pickle->reader->err);
    }
    *out = vm->window + (pickle->position - vm->window_start);
    pickle->position += size;
    return status;
}

static fewcast_status push(machine *vm, fewcast_node *node) {
    return fewcast_node_append(vm->arena, &vm->stack, node) ? FEWCAST_OK : out_of_memory(vm);
}

static fewcast_status push_copy(machine *vm, fewcast_node value) {
    fewcast_node *node = fewcast_node_new(vm->arena, value.kind);
    if (node) *node = value;
    return push(vm, node);
}

static fewcast_status push_integer(machine *vm, int64_t value) {
    return push_copy(vm, (fewcast_node){.kind = FEWCAST_NODE_INTEGER, .integer = value});
}

/* The top `count` values, or NULL if the stack has fewer above its last mark. */
static fewcast_node **peek(const machine *vm, size_t count) {
    if (count > vm->stack.count || !vm->stack.items) return NULL;
    fewcast_node **first = vm->stack.items + vm->stack.count - count;
    for (size_t i = 0; i < count; i++)
        if (first[i] == &vm->mark) return NULL;
    return first;
}

static fewcast_status refuse_stack(const machine *vm) {
    return fewcast_pickle_refuse(vm->pickle, "an operation lacks its operands");
}

/* Takes the last mark out, and counts the values that were above it. */
static bool remove_mark(machine *vm, size_t *count) {
    for (*count = 0; *count < vm->stack.count; ++*count) {
        fewcast_node **slot = vm->stack.items + vm->stack.count - 1 - *count;
        if (*slot != &vm->mark) continue;
        memmove(slot, slot + 1, *count * sizeof *slot);
        vm->stack.count--;
        return true;
    }
    return false;
}

/* Moves the top `count` values into `container`. */
static fewcast_status move_into(machine *vm, fewcast_node *container, size_t count) {
    fewcast_node **values = peek(vm, count);
    if (count > 0 && !values) return refuse_stack(vm);
    if (container->kind == FEWCAST_NODE_DICT && count % 2) return refuse_stack(vm);
    for (size_t i = 0; i < count; i++)
        if (!fewcast_node_append(vm->arena, container, values[i])) return out_of_memory(vm);
    vm->stack.count -= count;
    return FEWCAST_OK;
}

static fewcast_status collect(machine *vm, fewcast_node_kind kind, size_t count) {
    fewcast_node container = {.kind = kind};
    fewcast_status status = move_into(vm, &container, count);
    return status == FEWCAST_OK ? push_copy(vm, container) : status;
}

static fewcast_status extend(machine *vm, fewcast_node_kind kind, size_t count) {
    fewcast_node **below = peek(vm, count + 1);
    return below && below[0]->kind == kind ? move_into(vm, below[0], count) : refuse_stack(vm);
}

static fewcast_status push_string(machine *vm, uint64_t size, size_t longest_held) {
    fewcast_pickle *pickle = vm->pickle;
    if (size <= longest_held) {
        const unsigned char *text = NULL;
        fewcast_status status = take(vm, size, &text);
        if (status != FEWCAST_OK) return status;
        return push(vm, fewcast_node_of_text(vm->arena, (const char *)text, size));
    }
    fewcast_bytes bytes;
    fewcast_status status =
        fewcast_bytes_slice(&pickle->bytes, pickle->position, size, &bytes, pickle->reader->err);
    if (status != FEWCAST_OK) return status;
    pickle->position += size;
    fewcast_blob *blob = fewcast_arena_take(vm->arena, 1, sizeof *blob);
    if (!blob) return out_of_memory(vm);
    *blob = fewcast_blob_of(bytes);
    return push_copy(vm, (fewcast_node){.kind = FEWCAST_NODE_TEXT, .count = size, .blob = blob});
}

static fewcast_status push_long(machine *vm, size_t size) {
    const unsigned char *bytes = NULL;
    fewcast_status status = take(vm, size, &bytes);
    if (status != FEWCAST_OK) return status;
    if (size > 8)
        return push_copy(vm, (fewcast_node){.kind = FEWCAST_NODE_OTHER, .text = "a huge integer"});
    uint64_t value = fewcast_little_endian(bytes, size);
    if (size > 0 && size < 8 && bytes[size - 1] >= 0x80) value |= UINT64_MAX << (8 * size);
    return push_integer(vm, (int64_t)value);
}

static fewcast_status push_real(machine *vm, uint64_t swapped) {
    fewcast_node node = {.kind = FEWCAST_NODE_REAL};
    uint64_t bits = __builtin_bswap64(swapped);
    memcpy(&node.real, &bits, sizeof bits);
    return push_copy(vm, node);
}

static fewcast_status remember(machine *vm, uint64_t index) {
    fewcast_node **top = peek(vm, 1);
    /* Picklers count up, so an index beyond the bytes read so far is no reason to allocate. */
    if (!top || index > vm->pickle->position) return refuse_stack(vm);
    while (vm->memo.count <= index)
        if (!fewcast_node_append(vm->arena, &vm->memo, &vm->mark)) return out_of_memory(vm);
    vm->memo.items[index] = *top;
    return FEWCAST_OK;
}

static fewcast_status recall(machine *vm, uint64_t index) {
    if (index >= vm->memo.count || vm->memo.items[index] == &vm->mark) return refuse_stack(vm);
    return push(vm, vm->memo.items[index]);
}

static fewcast_status take_line(machine *vm, char line[LONGEST_NAME]) {
    for (size_t i = 0; i < LONGEST_NAME; i++) {
        const unsigned char *byte = NULL;
        fewcast_status status = take(vm, 1, &byte);
        if (status != FEWCAST_OK) return status;
        line[i] = (char)(*byte == '\n' ? 0 : *byte);
        if (*byte == '\n') return FEWCAST_OK;
    }
    return fewcast_pickle_refuse(vm->pickle, "a name does not end");
}

static fewcast_status push_global(machine *vm) {
    char module[LONGEST_NAME];
    char name[LONGEST_NAME];
    fewcast_node global;
    fewcast_status status = take_line(vm, module);
    if (status == FEWCAST_OK) status = take_line(vm, name);
    if (status == FEWCAST_OK) status = fewcast_pickle_global(vm->pickle, module, name, &global);
    return status == FEWCAST_OK ? push_copy(vm, global) : status;
}

enum { STACK_GLOBAL = 0x93, REDUCE = 'R', NEWOBJ = 0x81, BUILD = 'b', BINPERSID = 'Q' };

static fewcast_status construct(machine *vm, int opcode) {
    size_t count = opcode == BINPERSID ? 1 : 2;
    fewcast_node **top = peek(vm, count);
    if (!top) return refuse_stack(vm);
    if (opcode == BUILD) {
        vm->stack.count--;
        return fewcast_numpy_set_state(vm->pickle, top[0], top[1]);
    }
    fewcast_node result = {0};
    fewcast_status status = FEWCAST_OK;
    if (opcode == BINPERSID)
        status = fewcast_torch_storage(vm->pickle, top[0], &result);
    else if (opcode != STACK_GLOBAL)
        status = fewcast_pickle_call(vm->pickle, top[0], top[1], &result);
    else if (top[0]->text && top[1]->text)
        status = fewcast_pickle_global(vm->pickle, top[0]->text, top[1]->text, &result);
    else
        status = refuse_stack(vm);
    vm->stack.count -= count;
    return status == FEWCAST_OK ? push_copy(vm, result) : status;
}

typedef enum {
    UNKNOWN,
    IGNORE,
    NONE,
    INTEGER,
    INT32,
    LONG,
    REAL,
    TEXT,
    BYTES,
    MARK,
    POP,
    LIST,
    DICT,
    APPEND,
    SET_ITEMS,
    PUT,
    MEMOIZE,
    GET,
    GLOBAL,
    CONSTRUCT
} action;

enum { TO_MARK = 255 };

/* The operand is read from `size` bytes, or else is `constant`. */
static const struct {
    unsigned char action, size, constant;
} OPCODES[256] = {
    [0x80] = {IGNORE, 1, 0},         /* PROTO */
    [0x95] = {IGNORE, 8, 0},         /* FRAME */
    [0x98] = {IGNORE, 0, 0},         /* READONLY_BUFFER */
    ['N'] = {NONE, 0, 0},            /* NONE */
    [0x88] = {INTEGER, 0, 1},        /* NEWTRUE */
    [0x89] = {INTEGER, 0, 0},        /* NEWFALSE */
    ['K'] = {INTEGER, 1, 0},         /* BININT1 */
    ['M'] = {INTEGER, 2, 0},         /* BININT2 */
    ['J'] = {INT32, 4, 0},           /* BININT */
    [0x8A] = {LONG, 1, 0},           /* LONG1 */
    ['G'] = {REAL, 8, 0},            /* BINFLOAT */
    [0x8C] = {TEXT, 1, 0},           /* SHORT_BINUNICODE */
    ['X'] = {TEXT, 4, 0},            /* BINUNICODE */
    [0x8D] = {TEXT, 8, 0},           /* BINUNICODE8 */
    ['U'] = {BYTES, 1, 0},           /* SHORT_BINSTRING */
    ['T'] = {BYTES, 4, 0},           /* BINSTRING */
    ['C'] = {BYTES, 1, 0},           /* SHORT_BINBYTES */
    ['B'] = {BYTES, 4, 0},           /* BINBYTES */
    [0x8E] = {BYTES, 8, 0},          /* BINBYTES8 */
    [0x96] = {BYTES, 8, 0},          /* BYTEARRAY8 */
    ['('] = {MARK, 0, 0},            /* MARK */
    ['0'] = {POP, 0, 1},             /* POP */
    ['1'] = {POP, 0, TO_MARK},       /* POP_MARK */
    [']'] = {LIST, 0, 0},            /* EMPTY_LIST */
    [')'] = {LIST, 0, 0},            /* EMPTY_TUPLE */
    [0x8F] = {LIST, 0, 0},           /* EMPTY_SET */
    [0x85] = {LIST, 0, 1},           /* TUPLE1 */
    [0x86] = {LIST, 0, 2},           /* TUPLE2 */
    [0x87] = {LIST, 0, 3},           /* TUPLE3 */
    ['t'] = {LIST, 0, TO_MARK},      /* TUPLE */
    ['l'] = {LIST, 0, TO_MARK},      /* LIST */
    [0x91] = {LIST, 0, TO_MARK},     /* FROZENSET */
    ['}'] = {DICT, 0, 0},            /* EMPTY_DICT */
    ['d'] = {DICT, 0, TO_MARK},      /* DICT */
    ['a'] = {APPEND, 0, 1},          /* APPEND */
    ['e'] = {APPEND, 0, TO_MARK},    /* APPENDS */
    [0x90] = {APPEND, 0, TO_MARK},   /* ADDITEMS */
    ['s'] = {SET_ITEMS, 0, 2},       /* SETITEM */
    ['u'] = {SET_ITEMS, 0, TO_MARK}, /* SETITEMS */
    ['q'] = {PUT, 1, 0},             /* BINPUT */
    ['r'] = {PUT, 4, 0},             /* LONG_BINPUT */
    [0x94] = {MEMOIZE, 0, 0},        /* MEMOIZE */
    ['h'] = {GET, 1, 0},             /* BINGET */
    ['j'] = {GET, 4, 0},             /* LONG_BINGET */
    ['c'] = {GLOBAL, 0, 0},          /* GLOBAL */
    [STACK_GLOBAL] = {CONSTRUCT, 0, STACK_GLOBAL},
    [REDUCE] = {CONSTRUCT, 0, REDUCE},
    [NEWOBJ] = {CONSTRUCT, 0, NEWOBJ},
    [BUILD] = {CONSTRUCT, 0, BUILD},
    [BINPERSID] = {CONSTRUCT, 0, BINPERSID},
};

static fewcast_status act(machine *vm, action what, uint64_t operand) {
    switch (what) {
    case IGNORE:
        return FEWCAST_OK;
    case NONE:
        return push_copy(vm, (fewcast_node){0});
    case INTEGER:
        return push_integer(vm, (int64_t)operand);
    case INT32:
        return push_integer(vm, (int32_t)operand);
    case LONG:
        return push_long(vm, operand);
    case REAL:
        return push_real(vm, operand);
    case TEXT:
        return push_string(vm, operand, FEWCAST_LONGEST_LABEL);
    case BYTES:
        return push_string(vm, operand, SHORT_BYTES);
    case MARK:
        return push(vm, &vm->mark);
    case POP:
        return move_into(vm, &(fewcast_node){.kind = FEWCAST_NODE_LIST}, operand);
    case LIST:
        return collect(vm, FEWCAST_NODE_LIST, operand);
    case DICT:
        return collect(vm, FEWCAST_NODE_DICT, operand);
    case APPEND:
        return extend(vm, FEWCAST_NODE_LIST, operand);
    case SET_ITEMS:
        return extend(vm, FEWCAST_NODE_DICT, operand);
    case PUT:
        return remember(vm, operand);
    case MEMOIZE:
        return remember(vm, vm->memo.count);
    case GET:
        return recall(vm, operand);
    case GLOBAL:
        return push_global(vm);
    case CONSTRUCT:
        return construct(vm, (int)operand);
    default:
        return fewcast_pickle_refuse(vm->pickle, "an operation that data has no use for");
    }
}

static fewcast_status step(machine *vm, unsigned char opcode) {
    size_t operand = OPCODES[opcode].constant;
    if (operand == TO_MARK && !remove_mark(vm, &operand)) return refuse_stack(vm);
    if (OPCODES[opcode].size == 0) return act(vm, OPCODES[opcode].action, operand);
    const unsigned char *bytes = NULL;
    fewcast_status status = take(vm, OPCODES[opcode].size, &bytes);
    if (status != FEWCAST_OK) return status;
    return act(vm, OPCODES[opcode].action, fewcast_little_endian(bytes, OPCODES[opcode].size));
}

fewcast_status fewcast_pickle_load(fewcast_pickle *pickle, fewcast_node **out) {
    pickle->load = fewcast_pickle_load;
    machine vm = {.pickle = pickle, .arena = &pickle->reader->arena};
    for (size_t steps = 1;; steps++) {
        const unsigned char *opcode = NULL;
        fewcast_status status = take(&vm, 1, &opcode);
        if (status == FEWCAST_OK && *opcode == '.') break;
        if (status == FEWCAST_OK) status = step(&vm, *opcode);
        if (status == FEWCAST_OK) status = fewcast_reader_spend(pickle->reader, 16);
        if (status == FEWCAST_OK && steps % STEPS_BETWEEN_CHECKS == 0)
            status = fewcast_check_memory(256.0 * STEPS_BETWEEN_CHECKS, "the pickle's next objects",
                                          pickle->reader->err);
        if (status != FEWCAST_OK) return status;
    }
    fewcast_node **top = peek(&vm, 1);
    if (!top) return refuse_stack(&vm);
    *out = *top;
    return FEWCAST_OK;
}
