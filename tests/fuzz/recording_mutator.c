// Changes a recording along its schema. Changing bytes alone seldom gets past the reader.
#include "recording/schema.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/recording.h"

#define LONGEST_TEXT 400
#define PICK(array) (array)[below(DS_ARRAY_LENGTH(array))]

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static size_t below(size_t limit)
{
    return limit ? (size_t)random() % limit : 0;
}

static json_t *mutate_text(const json_t *old)
{
    static const char *const awkward[] = {MARKUP,  "",     "\x1b[2J\r\n\xc2\x9b",
                                          "a;b c", "%s%n", "\xe6\xbc\xa2\xe5\xad\x97"};
    if (below(4) == 0)
        return json_string(PICK(awkward));
    char text[LONGEST_TEXT + 1];
    snprintf(text, sizeof(text), "%s", json_is_string(old) ? json_string_value(old) : "a");
    text[LLVMFuzzerMutate((uint8_t *)text, strlen(text), LONGEST_TEXT)] = '\0';
    return ds_json_text(text);
}

static json_t *pick_integer(const struct ds_shape *shape)
{
    const int64_t numbers[] = {shape->least, shape->most, 0, 1, below(16), below(500), random()};
    return json_integer(PICK(numbers));
}

static json_t *pick_real(const struct ds_shape *shape, double old)
{
    const double numbers[] = {0, 5e-324, 1e-300, 1e-9, shape->most, below(100) / 10.0, old + 60};
    return json_real(PICK(numbers));
}

static json_t *mutate(const struct ds_shape *shape, json_t *old);

static json_t *mutate_list(const struct ds_shape *shape, json_t *old)
{
    json_t *list = json_is_array(old) ? json_incref(old) : json_array();
    size_t count = json_array_size(list), index = below(count);
    json_t *item = json_array_get(list, index);
    if (!item || below(16) == 0)
        json_array_append_new(list, mutate(shape->item, NULL));
    else if (below(16) == 0)
        json_array_remove(list, index);
    else if (below(8) == 0)
        for (size_t copies = below(4) ? 1 : below(30); copies > 0; copies--) {
            DS_CLEANUP(json_decref) json_t *copy = json_deep_copy(item);
            json_array_append_new(list, mutate(shape->item, copy));
        }
    else
        json_array_set_new(list, index, mutate(shape->item, item));
    return list;
}

static json_t *mutate_object(const struct ds_shape *shape, json_t *old)
{
    json_t *object = json_is_object(old) ? json_incref(old) : json_object();
    size_t count = 0;
    for (const struct ds_field *field = shape->fields; field->key; field++, count++) {
        if (field->required && !json_object_get(object, field->key))
            json_object_set_new(object, field->key, mutate(field->shape, NULL));
    }
    const struct ds_field *field = &shape->fields[below(count)];
    if (below(8) == 0 && !field->required)
        json_object_del(object, field->key);
    else
        json_object_set_new(object, field->key,
                            mutate(field->shape, json_object_get(object, field->key)));
    return object;
}

/** A new reference to @p old, changed, or to what replaces it. */
static json_t *mutate(const struct ds_shape *shape, json_t *old)
{
    switch (shape->type) {
    case DS_SHAPE_TEXT:
        return mutate_text(old);
    case DS_SHAPE_BOOLEAN:
    case DS_SHAPE_MAYBE:
        return json_boolean(!json_is_true(old));
    case DS_SHAPE_INTEGER:
        return pick_integer(shape);
    case DS_SHAPE_REAL:
        return pick_real(shape, json_number_value(old));
    case DS_SHAPE_ACTIVITY:
        return json_string(PICK(ds_activity_names));
    case DS_SHAPE_REFERENCE:
        return json_integer((json_int_t)below(1 + below(6)));
    case DS_SHAPE_LIST:
        return mutate_list(shape, old);
    case DS_SHAPE_OBJECT:
        break;
    }
    return mutate_object(shape, old);
}

static json_t *split(const uint8_t *data, size_t size)
{
    json_t *documents = json_array();
    json_error_t end = {0};
    for (size_t start = 0; start < size; start += end.position + 1) {
        json_t *document =
            json_loadb((const char *)data + start, size - start, JSON_DISABLE_EOF_CHECK, &end);
        if (!document)
            break;
        json_array_append_new(documents, document);
    }
    return documents;
}

/** 0 if they do not fit. */
static size_t join(const json_t *documents, uint8_t *data, size_t capacity)
{
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(documents); i++) {
        size += json_dumpb(json_array_get(documents, i), (char *)data + size, capacity - size,
                           JSON_COMPACT);
        if (size >= capacity)
            return 0;
        data[size++] = SEPARATOR;
    }
    return size - 1;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    srandom(seed);
    DS_CLEANUP(json_decref) json_t *documents = split(data, size);
    size_t count = json_array_size(documents);
    if (count == 0 || below(8) == 0)
        return LLVMFuzzerMutate(data, size, capacity);

    json_t *document = json_array_get(documents, below(count));
    if (count < MOST_RECORDINGS && below(32) == 0)
        json_array_append_new(documents, json_deep_copy(document));
    for (size_t changes = 1 + below(8); changes > 0; changes--)
        json_decref(mutate(&ds_recording_shape, document));
    return join(documents, data, capacity);
}
