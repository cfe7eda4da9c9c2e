/* Builds the tree from libyaml's events. Its own loader accepts repeated keys and aliases that
 * contain themselves, and has no limits. */
#include "base/files.h"
#include "base/scope.h"
#include "basics/text.h"
#include "pipeline/tree.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    const ew_host *host;
    const char *name, *text;
    int64_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchor_numbers;
    const node **anchors;
    int64_t anchor_count, anchor_room, node_count;
} reader;

static const char *place_of(const reader *in, yaml_mark_t mark) {
    return scope_format(in->host, "%s:%zu:%zu", in->name, mark.line + 1, mark.column + 1);
}

static ew_status refuse_syntax(const reader *in) {
    const yaml_parser_t *parser = &in->parser;
    if (parser->error == YAML_READER_ERROR) {
        long line = 1;
        for (size_t i = 0; i < parser->problem_offset && i < (size_t)in->size; i++)
            line += in->text[i] == '\n';
        return EW_REFUSE(in->host, "%s:%ld: %s; save the file as UTF-8 text", in->name, line,
                         parser->problem);
    }
    const char *remedy = memmem(in->text, in->size, "\u00A0", 2)
                             ? "replace its no-break spaces with plain ones"
                         : memmem(in->text, in->size, "```", 3)
                             ? "remove the ``` lines around it"
                             : "check the brackets and quotes, and indent with spaces, not tabs";
    return EW_REFUSE(in->host, "%s: this is not valid YAML: %s%s%s; %s",
                     place_of(in, parser->problem_mark), parser->problem ? parser->problem : "",
                     parser->context ? " " : "", parser->context ? parser->context : "", remedy);
}

static ew_status advance(reader *in) {
    yaml_event_delete(&in->event);
    return yaml_parser_parse(&in->parser, &in->event) ? EW_OK : refuse_syntax(in);
}

static ew_status check_limits(const reader *in, const char *place, int64_t depth, int64_t nodes) {
    if (depth > TREE_DEEPEST)
        return EW_REFUSE(in->host, "%s: nested deeper than the limit of %d levels; flatten it",
                         place, TREE_DEEPEST);
    if (nodes > TREE_MOST_NODES)
        return EW_REFUSE(in->host,
                         "%s: more than the limit of 100,000 nodes, with aliases expanded; split "
                         "the pipeline",
                         place);
    return EW_OK;
}

static ew_status read_node(reader *in, int64_t depth, const node **result);

static ew_status append(reader *in, node *parent, int64_t room[2], const node *key,
                        const node *item) {
    EW_TRY(ew_reserve(in->host, &parent->keys, &room[0], parent->count + 1, sizeof(node *)));
    EW_TRY(ew_reserve(in->host, &parent->items, &room[1], parent->count + 1, sizeof(node *)));
    parent->keys[parent->count] = key;
    parent->items[parent->count++] = item;
    parent->weight += item->weight + (key != NULL);
    parent->height = item->height + 1 > parent->height ? item->height + 1 : parent->height;
    return EW_OK;
}

/* A map's own keys win over merged ones, and earlier merged maps over later. */
static ew_status merge(reader *in, node *map, int64_t room[2], json_t *seen, const node *source) {
    if (source->kind == NODE_LIST) {
        for (int64_t i = 0; i < source->count; i++)
            EW_TRY(merge(in, map, room, seen, source->items[i]));
        return EW_OK;
    }
    if (source->kind != NODE_MAP)
        return EW_REFUSE(in->host, "%s: '<<' merges maps, such as *defaults", source->place);
    for (int64_t i = 0; i < source->count; i++) {
        if (json_object_get(seen, source->keys[i]->text))
            continue;
        json_object_set_new_nocheck(seen, source->keys[i]->text, json_null());
        EW_TRY(append(in, map, room, source->keys[i], source->items[i]));
    }
    return EW_OK;
}

static ew_status read_map(reader *in, int64_t depth, node *map) {
    json_t *seen = scope_keep(in->host, json_object());
    const node *merged = NULL, *key, *item;
    int64_t room[2] = {0};
    for (;;) {
        EW_TRY(advance(in));
        if (in->event.type == YAML_MAPPING_END_EVENT)
            return merged ? merge(in, map, room, seen, merged) : EW_OK;
        EW_TRY(read_node(in, depth + 1, &key));
        if (!key->text)
            return EW_REFUSE(in->host, "%s: a key must be a plain word", key->place);
        if (json_object_get(seen, key->text))
            return EW_REFUSE(in->host, "%s: the key '%s' is repeated; keep one of them", key->place,
                             key->text);
        json_object_set_new_nocheck(seen, key->text, json_null());
        EW_TRY(advance(in));
        EW_TRY(read_node(in, depth + 1, &item));
        if (strcmp(key->text, "<<") == 0)
            merged = item;
        else
            EW_TRY(append(in, map, room, key, item));
    }
}

static ew_status read_list(reader *in, int64_t depth, node *list) {
    int64_t room[2] = {0};
    for (;;) {
        const node *item;
        EW_TRY(advance(in));
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return EW_OK;
        EW_TRY(read_node(in, depth + 1, &item));
        EW_TRY(append(in, list, room, NULL, item));
    }
}

static ew_status read_scalar(const reader *in, node *scalar) {
    const char *text = (const char *)in->event.data.scalar.value;
    if (strlen(text) != in->event.data.scalar.length)
        return EW_REFUSE(in->host, "%s: text cannot hold a null character", scalar->place);
    const bool empty = !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
    scalar->kind = empty && in->event.data.scalar.plain_implicit ? NODE_NULL : NODE_SCALAR;
    scalar->text = scope_format(in->host, "%s", text);
    return EW_OK;
}

/* An anchor is known only once its node is complete, so an alias cannot contain itself. */
static ew_status read_alias(reader *in, const char *place, int64_t depth, const node **result) {
    const char *name = (const char *)in->event.data.alias.anchor;
    const json_t *number = json_object_get(in->anchor_numbers, name);
    if (!number)
        return EW_REFUSE(in->host, "%s: the alias *%s needs a finished anchor &%s above it", place,
                         name, name);
    *result = in->anchors[json_integer_value(number)];
    in->node_count += (*result)->weight;
    return check_limits(in, place, depth + (*result)->height, in->node_count);
}

static ew_status read_node(reader *in, int64_t depth, const node **result) {
    const yaml_event_t *event = &in->event;
    const char *place = place_of(in, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(in, place, depth, result);
    EW_TRY(check_limits(in, place, depth, ++in->node_count));

    const bool scalar = event->type == YAML_SCALAR_EVENT;
    const bool list = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *given = scalar ? event->data.scalar.anchor
                               : list ? event->data.sequence_start.anchor
                                      : event->data.mapping_start.anchor;
    const char *anchor = given ? scope_format(in->host, "%s", (const char *)given) : NULL;
    node *built = NEW(in->host, node, 1);
    *built = (node){.kind = list ? NODE_LIST : NODE_MAP, .place = place, .weight = 1};
    *result = built;
    EW_TRY(scalar ? read_scalar(in, built)
           : list ? read_list(in, depth, built)
                  : read_map(in, depth, built));
    if (anchor) {
        EW_TRY(ew_reserve(in->host, &in->anchors, &in->anchor_room, in->anchor_count + 1,
                          sizeof(node *)));
        json_object_set_new_nocheck(in->anchor_numbers, anchor, json_integer(in->anchor_count));
        in->anchors[in->anchor_count++] = built;
    }
    return EW_OK;
}

static ew_status read_stream(reader *in, const node **root) {
    *root = NULL;
    EW_TRY(advance(in));
    for (;;) {
        const node *document;
        EW_TRY(advance(in));
        if (in->event.type == YAML_STREAM_END_EVENT)
            return *root ? EW_OK : EW_REFUSE(in->host, "%s: there is nothing in it", in->name);
        EW_TRY(advance(in));
        EW_TRY(read_node(in, 1, &document));
        EW_TRY(advance(in));
        if (*root && document->kind != NODE_NULL)
            return EW_REFUSE(in->host, "%s: a second document begins here; keep one to a file",
                             document->place);
        *root = *root ? *root : document;
    }
}

ew_status tree_parse(const ew_host *host, const char *name, const char *text, int64_t size,
                     const node **root) {
    reader in = {.host = host, .name = name, .text = text, .size = size};
    in.anchor_numbers = scope_keep(host, json_object());
    if (!yaml_parser_initialize(&in.parser))
        return EW_FAIL(host, "out of memory");
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)text, size);
    const ew_status status = read_stream(&in, root);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return status;
}

ew_status tree_read(const ew_host *host, const char *path, const node **root) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, TREE_MOST_BYTES, &text, &size));
    return tree_parse(host, path, text, size, root);
}
