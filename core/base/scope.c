#include "base/scope.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

/* Stands just before the memory it describes. */
typedef struct block {
    struct block *newer, *older;
    scope_state *owner;
    void *start;
    void (*cleanup)(void *);
    void *argument;
} block;

static block *block_of(const void *memory) {
    return (block *)memory - 1;
}

static void *attach(scope_state *owner, int64_t count, int64_t item_size) {
    int64_t bytes;
    if (count < 0 || item_size < 0 || __builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    /* calloc leaves large blocks untouched until they are used, which aligned_alloc cannot. */
    char *start = calloc(1, (size_t)bytes + sizeof(block) + ALIGNMENT);
    if (!start)
        return NULL;
    char *memory = start + sizeof(block);
    memory += ALIGNMENT - (uintptr_t)memory % ALIGNMENT;
    block *added = block_of(memory);
    *added = (block){.owner = owner, .start = start};
    if (owner) {
        pthread_mutex_lock(&owner->lock);
        added->older = owner->newest;
        if (owner->newest)
            owner->newest->newer = added;
        owner->newest = added;
        pthread_mutex_unlock(&owner->lock);
    }
    return memory;
}

static void destroy(block *gone) {
    if (gone->cleanup)
        gone->cleanup(gone->argument);
    free(gone->start);
}

static void release(const ew_host *host, const void *memory) {
    (void)host;
    if (!memory)
        return;
    block *gone = block_of(memory);
    if (gone->owner) {
        pthread_mutex_lock(&gone->owner->lock);
        *(gone->newer ? &gone->newer->older : &gone->owner->newest) = gone->older;
        if (gone->older)
            gone->older->newer = gone->newer;
        pthread_mutex_unlock(&gone->owner->lock);
    }
    destroy(gone);
}

static void *allocate(const ew_host *host, int64_t count, int64_t item_size) {
    journal *log = journal_of(host);
    const bool refused = log->allocations_left > 0 && --log->allocations_left == 0;
    void *memory = refused ? NULL : attach(scope_of(host), count, item_size);
    if (!memory && !refused && !log->forgives_plugins)
        fail_for_memory(host);
    if (!memory)
        ew_log(host, EW_LOG_ERROR,
               "out of memory, asking for %.3g MB; use fewer jobs, rows or a smaller model",
               (double)count * (double)item_size / 1e6);
    return memory;
}

ew_status fail_for_memory(const ew_host *host) {
    if (journal_of(host)->out_of_memory)
        journal_of(host)->out_of_memory();
    ew_log(host, EW_LOG_ERROR, "out of memory");
    if (scope_of(host)->escape)
        longjmp(*scope_of(host)->escape, 1);
    return EW_FAILED;
}

void *scope_allocate(const ew_host *host, int64_t count, int64_t item_size) {
    void *memory = attach(scope_of(host), count, item_size);
    if (!memory)
        fail_for_memory(host);
    return memory;
}

static void empty_scope(void *argument) {
    scope_state *closing = argument;
    for (block *gone = closing->newest, *older; gone; gone = older) {
        older = gone->older;
        destroy(gone);
    }
    pthread_mutex_destroy(&closing->lock);
}

static const ew_host *begin(scope_state *opened) {
    pthread_mutex_init(&opened->lock, NULL);
    block_of(opened)->cleanup = empty_scope;
    block_of(opened)->argument = opened;
    return &opened->host;
}

const ew_host *scope_open_root(const ew_host *services) {
    struct {
        scope_state root;
        runtime shared;
    } *tree = attach(NULL, 1, sizeof *tree);
    if (!tree)
        return NULL;
    tree->root = (scope_state){.host = *services, .shared = &tree->shared, .keeper = &tree->root};
    tree->root.host.allocate = allocate;
    tree->root.host.release = release;
    tree->shared.log.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return tree->shared.root = begin(&tree->root);
}

const ew_host *scope_open(const ew_host *parent) {
    scope_state *opened = NEW(parent, scope_state, 1);
    if (!opened)
        return NULL;
    *opened = (scope_state){.host = *parent,
                            .shared = runtime_of(parent),
                            .keeper = scope_of(parent)->keeper,
                            .errors_at_open = journal_of(parent)->error_count,
                            .escape = scope_of(parent)->escape};
    return begin(opened);
}

void scope_close(const ew_host *host) {
    if (host && host == runtime_of(host)->root)
        pool_join(&runtime_of(host)->threads);
    release(NULL, host);
}

ew_status scope_end(const ew_host *host, ew_status status) {
    scope_close(host);
    return status;
}

ew_status scope_guard(const ew_host *parent, ew_status (*work)(const ew_host *host, void *context),
                      void *context) {
    const ew_host *host = NEED(scope_open(parent));
    jmp_buf escape;
    scope_of(host)->escape = &escape;
    if (setjmp(escape))
        return scope_end(host, EW_FAILED);
    return scope_end(host, work(host, context));
}

ew_status scope_defer(const ew_host *host, void (*cleanup)(void *), void *argument) {
    void *marker = scope_allocate(host, 0, 0);
    if (!marker) {
        cleanup(argument);
        return EW_FAILED;
    }
    block_of(marker)->cleanup = cleanup;
    block_of(marker)->argument = argument;
    return EW_OK;
}

void *scope_copy(const ew_host *host, const void *bytes, int64_t size) {
    void *copy = scope_allocate(host, size, 1);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}
