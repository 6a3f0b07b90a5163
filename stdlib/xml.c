/* XPath 1.0 on XML text, by libxml2. A document never causes a file or URL to be read. */
#include "stdlib/library.h"
#include "stdlib/packages.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>
#include <limits.h>
#include <pthread.h>

#define PIGGYBANK_XML PIGGYBANK_EVALUATION ".xml"

/* External entities and DTDs stay unread because neither NOENT nor DTDLOAD is here. */
enum {
    PARSE_OPTIONS = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOCDATA |
                    XML_PARSE_IGNORE_ENC
};

typedef struct Query {
    xmlXPathContext *context;
    xmlXPathCompExpr *path;
} Query;

typedef Value (*Reader)(Call *call, xmlXPathObject *found);

static void stay_silent(void *data, const char *format, ...) {
}

static void release_query(void *prepared) {
    Query *query = prepared;
    xmlXPathFreeCompExpr(query->path);
    xmlXPathFreeContext(query->context);
}

static void *make_query(Text path, Arena *arena, Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSetGenericErrorFunc(NULL, stay_silent); /* For this thread. */
    Query *query = ARENA_NEW(arena, Query);
    query->context = xmlXPathNewContext(NULL);
    if (query->context && (query->path = xmlXPathCtxtCompile(query->context, BAD_CAST path.bytes)))
        return query;
    release_query(query);
    return NULL;
}

/* The parser bounds the depth. A prefix that was never declared is still part of the name. */
static void drop_namespaces(xmlNode *node) {
    for (; node; node = xmlNextElementSibling(node)) {
        const char *colon = strchr((const char *)node->name, ':');
        if (colon && colon[1])
            xmlNodeSetName(node, BAD_CAST colon + 1);
        node->ns = NULL;
        for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
            attribute->ns = NULL;
        drop_namespaces(xmlFirstElementChild(node));
    }
}

static Value evaluate(Call *call, const Value *args, Value path, bool drops_namespaces,
                      Reader read) {
    static const Preparer preparer = {make_query, release_query, .failure_is_null = true};
    const Query *query = call_prepare(call, &path, 0, &preparer);
    if (!query)
        return value_null();
    xmlDoc *document = args[0].length > INT_MAX ? NULL
                                                : xmlReadMemory(args[0].bytes, (int)args[0].length,
                                                                NULL, "UTF-8", PARSE_OPTIONS);
    if (!document)
        return call_warn(call, "got text that is not XML", args[0]);
    xmlNode *root = xmlDocGetRootElement(document);
    if (drops_namespaces)
        drop_namespaces(root);
    xmlXPathRegisteredNsCleanup(query->context);
    for (const xmlNs *space = root->nsDef; space; space = space->next)
        if (space->prefix)
            xmlXPathRegisterNs(query->context, space->prefix, space->href);
    query->context->doc = document;
    query->context->node = (xmlNode *)document;
    xmlXPathObject *found = xmlXPathCompiledEval(query->path, query->context);
    Value result = found ? read(call, found) : call_warn(call, "got a bad pattern", path);
    xmlXPathFreeObject(found);
    xmlFreeDoc(document);
    return result;
}

static void add_and_free(Buffer *out, xmlChar *string) {
    buffer_add(out, string ? (const char *)string : "");
    xmlFree(string);
}

static Value read_text(Call *call, xmlXPathObject *found) {
    add_and_free(call_text(call), xmlXPathCastToString(found));
    return call_text_result(call);
}

/* Each run of text in the node, and the first in each of its elements. Null if there are none. */
static Value read_parts(Call *call, const xmlNode *node) {
    Buffer *out = call_text(call);
    size_t count = 0;
    bool has_children = node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE;
    for (const xmlNode *child = has_children ? node->children : NULL; child; child = child->next) {
        const xmlNode *part = child->type == XML_ELEMENT_NODE ? child->children : child;
        if (!part || child->type == XML_COMMENT_NODE || child->type == XML_PI_NODE)
            continue;
        buffer_add(out, count++ ? ", " : "");
        if (part->type != XML_ELEMENT_NODE)
            add_and_free(out, xmlNodeGetContent(part));
    }
    return count ? call_text_result(call) : value_null();
}

static Value read_nodes(Call *call, xmlXPathObject *found) {
    if (found->type != XPATH_NODESET)
        return call_warn(call, "got a path that does not select nodes", value_null());
    size_t count = (size_t)xmlXPathNodeSetGetLength(found->nodesetval);
    Value *fields = values_alloc(call->arena, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = read_parts(call, found->nodesetval->nodeTab[i]);
    return value_tuple(fields, count);
}

static bool ignores_namespaces(const Call *call, const Value *args) {
    return call->arg_count < 4 || args[3].integer;
}

static Value first_text(Call *call, const Value *args) {
    return evaluate(call, args, args[1], ignores_namespaces(call, args), read_text);
}

/* Piggybank's way to ignore namespaces here is to look for each step at any depth. */
static Value all_texts(Call *call, const Value *args) {
    Value path = args[1];
    if (ignores_namespaces(call, args)) {
        Buffer *out = call_text(call);
        for (size_t i = 0; i < path.length; i++) {
            if (path.bytes[i] != '/' && (i == 0 || path.bytes[i - 1] == '/'))
                buffer_add(out, "//");
            if (path.bytes[i] != '/')
                buffer_add_char(out, path.bytes[i]);
        }
        path = call_text_result(call);
    }
    return evaluate(call, args, path, true, read_nodes);
}

#define XML_OVERLOADS(result, body)                                                                \
    OVERLOADS(                                                                                     \
        {"(xml:chararray, path:chararray) -> " result, body},                                      \
        {"(xml:chararray, path:chararray, cache:boolean) -> " result, body},                       \
        {"(xml:chararray, path:chararray, cache:boolean, ignore_namespaces:boolean) -> " result,   \
         body})

static const Function functions[] = {
    {.name = "XPath",
     .package = PIGGYBANK_XML,
     .overloads = XML_OVERLOADS("chararray", first_text),
     .doc = "The text of the first thing that the path selects, which is empty if there is none. "
            "Bad XML gives null. Namespaces are ignored by default, and `cache` has no effect.",
     .example = "XPath('<pen><pig>Ada</pig></pen>', 'pen/pig')",
     .result = "Ada"},
    {.name = "XPathAll",
     .package = PIGGYBANK_XML,
     .overloads = XML_OVERLOADS("tuple()", all_texts),
     .doc = "The text of each node that the path selects. Unless `ignore_namespaces` is false, "
            "each step of the path may skip levels.",
     .example = "XPathAll('<pen><pig>Ada</pig><pig>Bo</pig></pen>', 'pen/pig')",
     .result = "(Ada,Bo)"},
};

const Family xml_family = FAMILY("XML", functions);
