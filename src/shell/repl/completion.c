#include "shell/repl/completion.h"

#include "hive/parser.h"
#include "io/registry.h"
#include "io/transport/location.h"
#include "shell/help.h"
#include "shell/repl/reach.h"
#include "shell/settings.h"
#include "stdlib/library.h"

typedef struct Search {
    const Session *session;
    Lookups *lookups;
    Arena *arena;
    Token *tokens; /* Of the last statement, up to the word. */
    size_t token_count;
    size_t brace_depth, bracket_depth;
    bool is_quoted;
    bool ignores_case;
    Completion found;
} Search;

static const char *const clause_words[] = {
    "ALL",  "AND",       "AS",       "ASC",     "BY",     "CASE",  "DENSE", "DESC",    "ELSE",
    "END",  "FULL",      "GENERATE", "IF",      "IN",     "INNER", "INTO",  "IS",      "LEFT",
    "NOT",  "NULL",      "ONSCHEMA", "OR",      "OUTER",  "RIGHT", "THEN",  "THROUGH", "USING",
    "WHEN", "OTHERWISE", "MATCHES",  "RETURNS", "ROLLUP", NULL};

static bool is_wanted(const Search *search, const char *word) {
    Text start = search->found.word;
    return (search->ignores_case ? strncasecmp : strncmp)(word, start.bytes, start.length) == 0;
}

static void offer(Search *search, const char *word, char ending) {
    if (!is_wanted(search, word))
        return;
    Buffer shown = {0}; /* Names come from data, too. */
    terminal_add_escaped(&shown, text_of(word));
    Completion *found = &search->found;
    if (text_is(buffer_text(&shown), word))
        ARENA_APPEND(search->arena, found->candidates, found->count,
                     (Candidate){arena_string(search->arena, text_of(word)), ending});
    buffer_free(&shown);
}

static void offer_all(Search *search, const char *const *words, char ending) {
    for (; *words; words++)
        offer(search, *words, ending);
}

static void offer_keys(Search *search, const Map *map, char ending) {
    for (size_t i = 0; i < map->count; i++)
        offer(search, map->entries[i].key.bytes, ending);
}

/* In the case that was typed. */
static void offer_keyword(Search *search, const char *keyword, char ending) {
    char *word = arena_string(search->arena, text_of(keyword));
    Text typed = search->found.word;
    for (char *at = word; typed.length && typed.bytes[0] >= 'a' && *at; at++)
        *at |= 0x20;
    offer(search, word, ending);
}

static void offer_topics(Search *search, TopicKind kind) {
    for (const Topic *topic = help_topics; topic->keyword; topic++)
        if (topic->kind == kind)
            offer_keyword(search, topic->keyword, ' ');
}

static void offer_functions(Search *search, char ending) {
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            if (strcmp((*family)->functions[i].name, "MATCHES") != 0) /* It is an operator. */
                offer(search, (*family)->functions[i].name, ending);
}

/* A macro's own aliases have no name that anybody wrote. */
static void offer_aliases(Search *search, char ending) {
    const Map *aliases = &search->session->binder.aliases;
    for (const MapEntry *alias = aliases->entries; alias < aliases->entries + aliases->count;
         alias++)
        if (!text_starts_with(alias->key, "macro_") || search->found.word.length)
            offer(search, alias->key.bytes, ending);
}

/* Counts from 1. It is TOKEN_END before the start of the statement. */
static Token token_back(const Search *search, size_t distance) {
    return distance <= search->token_count ? search->tokens[search->token_count - distance]
                                           : (Token){TOKEN_END};
}

static bool is_name(const char *word) {
    Source source = {.text = text_of(word)};
    Token token = token_at(&source, word);
    return token.kind == TOKEN_WORD && token.span.length == source.text.length;
}

/* What "a.b." or "a#'b'#" before the word leads into, as the start of a path. */
static const char *path_so_far(const Search *search) {
    const char *path = "";
    for (size_t back = 1;; back += 2) {
        Token mark = token_back(search, back), step = token_back(search, back + 1);
        if (!(token_is(mark, ".") || token_is(mark, "#")) ||
            !(step.kind == TOKEN_WORD || step.kind == TOKEN_STRING))
            return path;
        Text name = token_text(step);
        if (step.kind == TOKEN_STRING)
            name = (Text){name.bytes + 1, name.length - 2};
        path = arena_printf(search->arena, "%.*s" KEY_SEPARATOR "%s", TEXT_ARGS(name), path);
    }
}

static void offer_fields(Search *search, bool only_bags) {
    const char *start = path_so_far(search);
    const Binder *binder = &search->session->binder;
    Map paths =
        reach_paths(search->tokens, search->token_count, binder, search->lookups, search->arena);
    size_t offered = search->found.count;
    for (const MapEntry *path = paths.entries; path < paths.entries + paths.count; path++) {
        const char *name =
            text_starts_with(path->key, start) ? path->key.bytes + strlen(start) : "";
        if (only_bags && *(const Type *)path->value != TYPE_BAG)
            continue;
        if (search->is_quoted ? *name && !strpbrk(name, "'\\$" KEY_SEPARATOR) : is_name(name))
            offer(search, name, search->is_quoted ? '\'' : only_bags ? ' ' : '\0');
    }
    const Relation *scalar = *start && offered == search->found.count
                                 ? map_get(&binder->aliases, (Text){start, strlen(start) - 1})
                                 : NULL;
    for (size_t i = 0; scalar && scalar->schema && i < scalar->schema->count; i++)
        if (scalar->schema->fields[i].name)
            offer(search, scalar->schema->fields[i].name, '\0');
}

static void offer_collections(Search *search, const char *after) {
    Text *word = &search->found.word;
    const char *hosts = strstr(word->bytes, "://") + strlen("://"), *slash = strchr(hosts, '/');
    if (!slash || strchr(slash, '?'))
        return;
    Text server = text_between(word->bytes, slash);
    *word = text_of(slash + 1);
    const char *dot = strchr(word->bytes, '.');
    const char *database = dot ? arena_string(search->arena, text_between(word->bytes, dot)) : NULL;
    Text options = {after, *after == '?' ? strcspn(after, "'") : 0};
    const Map *names = lookups_collections(search->lookups, server, database, options);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->entries[i].key.bytes;
        if (!strpbrk(name, "'\\$?%"))
            offer(search,
                  arena_printf(search->arena, "%s.%s", dot ? database : name, dot ? name : ""),
                  dot && !*after ? '\'' : '\0');
    }
}

static void offer_location(Search *search, const char *after) {
    if (location_is_mongo(search->found.word.bytes))
        offer_collections(search, after);
    else
        search->found.is_path = !location_scheme(search->found.word.bytes).length;
    search->found.ending = search->is_quoted ? '\'' : ' ';
}

static void offer_for_command(Search *search, const char *after) {
    static const char *const formats[] = {"box", "csv", "json", "pig", "tsv", NULL};
    Token command = search->tokens[0];
    if (token_is(command, "help")) {
        offer_all(search, (const char *const[]){"commands", "functions", NULL}, '\0');
        offer_topics(search, TOPIC_OPERATOR);
        offer_topics(search, TOPIC_STATEMENT);
        offer_functions(search, '\0');
    } else if (!token_is(command, "set")) {
        offer_location(search, after);
    } else if (search->token_count == 1) {
        offer_all(search, settings_own_keys, ' ');
        offer_keys(search, &search->session->env.settings, ' ');
    } else if (token_is(token_back(search, 1), "format")) {
        offer_all(search, formats, search->is_quoted ? '\'' : '\0');
    }
}

static bool has_keyword(const Search *search, const char *keyword) {
    for (size_t i = 0; i < search->token_count; i++)
        if (token_is(search->tokens[i], keyword))
            return true;
    return false;
}

static bool is_at_input(const Search *search) {
    Token last = token_back(search, 1), earlier = token_back(search, 2);
    if (token_is(last, ","))
        return !search->bracket_depth && !has_keyword(search, "GENERATE") &&
               (has_keyword(search, "JOIN") || has_keyword(search, "COGROUP") ||
                has_keyword(search, "UNION") || has_keyword(search, "CROSS"));
    if (search->token_count == 1 || token_is(earlier, "\\"))
        return last.kind == TOKEN_WORD;
    /* "group" and "rank" are fields, too. */
    return reach_takes_input(last) &&
           (token_is(earlier, "=") || token_is(earlier, "(") || token_is(earlier, "UNION"));
}

/* After a whole value only a keyword can come. */
static bool ends_value(Token token) {
    static const char *const last_words[] = {")", "]", "END", "NULL", "DESC", "ASC", NULL};
    if (token_is_any(token, last_words))
        return true;
    return token.kind != TOKEN_SYMBOL && !token_is_any(token, clause_words);
}

static void offer_in_expression(Search *search) {
    Token last = token_back(search, 1);
    bool is_after_value = ends_value(last);
    if (!is_after_value)
        offer_fields(search, false);
    if (!is_after_value && (!search->found.word.length || search->found.count))
        return;
    for (const char *const *word = clause_words; *word; word++)
        offer_keyword(search, *word, ' ');
    if (is_after_value)
        return;
    offer_keyword(search, "FLATTEN", '(');
    offer_functions(search, '(');
    offer_keys(search, &search->session->binder.defines, '(');
    if (!search->found.count)
        offer_aliases(search, '\0');
}

static void offer_in_statement(Search *search) {
    Token last = token_back(search, 1);
    bool is_inline = token_is(last, "(") &&
                     (search->token_count == 2 || reach_takes_input(token_back(search, 2)));
    if (last.kind == TOKEN_END) {
        offer_topics(search, TOPIC_STATEMENT);
        offer_all(search, command_names, ' ');
    } else if (token_is(last, "=") || token_is(last, "=>") || is_inline) {
        offer_topics(search, TOPIC_OPERATOR);
        offer_keys(search, &search->session->parser.macros, '(');
        if (search->brace_depth)
            offer_in_expression(search);
    } else if (token_is(last, "USING")) {
        offer_all(search, registry_names(has_keyword(search, "LOAD"), search->arena), '(');
    } else if (token_is(last, ":") && has_keyword(search, "AS")) {
        for (Type type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
            offer(search, type_name(type), '\0');
    } else if (token_is(last, ";") || (token_is(last, "{") && search->brace_depth == 1)) {
        offer_keyword(search, "GENERATE", ' ');
    } else if (token_is(last, ".")) {
        offer_fields(search, false);
    } else if (is_at_input(search)) {
        search->brace_depth ? offer_fields(search, true) : offer_aliases(search, ' ');
    } else if (!token_is(last, "AS")) {
        offer_in_expression(search);
    }
}

static bool is_command(const Search *search) {
    return search->token_count && token_starts_command(search->tokens[0]);
}

static void offer_candidates(Search *search, const char *after) {
    Token last = token_back(search, 1);
    if (is_command(search))
        offer_for_command(search, after);
    else if (!search->is_quoted)
        offer_in_statement(search);
    else if (token_is(last, "#"))
        offer_fields(search, false);
    else if (token_is(last, "LOAD") || token_is(last, "INTO") || token_is(last, "IMPORT"))
        offer_location(search, after);
}

static void add_token(Search *search, Token token) {
    search->brace_depth += token_is(token, "{");
    search->brace_depth -= search->brace_depth && token_is(token, "}");
    search->bracket_depth += token_is(token, "(");
    search->bracket_depth -= search->bracket_depth && token_is(token, ")");
    ARENA_APPEND(search->arena, search->tokens, search->token_count, token);
    if (token_is(token, ";") && !search->brace_depth) {
        search->tokens = NULL;
        search->token_count = search->bracket_depth = 0;
    }
}

/* Gives where the word in hand starts. That of a command starts after a blank. */
static const char *read_tokens(Search *search, const Source *source) {
    const char *end = text_end(source->text), *last_blank = end;
    while (last_blank > source->text.bytes && !is_space(last_blank[-1]))
        last_blank--;
    for (Token token = token_at(source, source->text.bytes); token.kind != TOKEN_END;
         token = token_after(token)) {
        Text text = token_text(token);
        search->is_quoted = token.kind == TOKEN_UNCLOSED && text.bytes[0] == '\'';
        if (search->is_quoted)
            return text.bytes + 1;
        if (is_command(search) && text.bytes >= last_blank && *last_blank != '\'')
            return last_blank;
        bool is_qualifier = token.kind == TOKEN_WORD &&
                            text_end(text) + strspn(text_end(text), ":") == end &&
                            end - text_end(text) == 2;
        if (token.kind == TOKEN_UNCLOSED || is_qualifier ||
            (token.kind == TOKEN_WORD && text_end(text) == end))
            return text.bytes;
        add_token(search, token);
    }
    return end;
}

/* Tables, the columns of those that the entry names, and keywords. */
static Completion complete_hive(Search *search, const char *before, const char *after) {
    const char *start = text_end(text_of(before));
    while (start > before && is_word_char(start[-1]))
        start--;
    search->found.word = text_of(start);
    search->ignores_case = true;

    Draft draft = {search->arena, .is_only_checked = true};
    Warehouse warehouse;
    Catalog catalog = {0};
    if (warehouse_open(&warehouse, &search->session->env, search->session->cancelled, search->arena,
                       &(Error){0})) {
        warehouse.draft = &draft;
        if (!warehouse_read(&warehouse, &catalog, search->arena, &(Error){0}))
            catalog = (Catalog){0};
    }
    offer_keys(search, &catalog.tables, ' ');
    for (size_t i = 0; i < catalog.tables.count; i++) {
        const Table *table = catalog.tables.entries[i].value;
        HiveColumns columns = table_all_columns(table, search->arena);
        for (size_t j = 0; j < columns.count &&
                           (strcasestr(before, table->name) || strcasestr(after, table->name));
             j++)
            offer(search, columns.at[j].name, 0);
    }
    for (const char *const *keyword = hive_keywords; *start && *keyword; keyword++)
        offer_keyword(search, *keyword, ' ');
    return search->found;
}

Completion completion_find(const char *before, const char *after, const Session *session,
                           Lookups *lookups, Arena *arena) {
    Source source = {.text = text_of(before)};
    Search search = {session, lookups, arena};
    if (session->options->is_hive)
        return complete_hive(&search, before, after);
    search.found.word = text_of(read_tokens(&search, &source));
    lookups_begin(lookups);
    Text word = search.found.word;
    offer_candidates(&search, after);
    if (!search.found.count) {
        search.ignores_case = true;
        search.found.word = word;
        offer_candidates(&search, after);
    }
    return search.found;
}
