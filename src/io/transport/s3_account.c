#include "io/transport/s3_account.h"

#include "base/file.h"
#include "io/transport/surroundings.h"

#include <stdlib.h>

static atomic_bool is_used;

typedef struct Profile {
    const char *name;
    bool exists;
    Map values;
} Profile;

static const char *either(const char *first, const char *second) {
    return first && *first ? first : second;
}

static const char *variable(const char *name) {
    return either(getenv(name), NULL);
}

static const char *setting(const char *key) {
    return either(environment_setting(surroundings.env, key), NULL);
}

static const char *value_in(const Profile *profile, const char *key) {
    return either(map_get(&profile->values, text_of(key)), NULL);
}

/* The config file says "[profile NAME]" where the credentials file says "[NAME]". */
static bool is_heading_of(Text line, const Profile *profile) {
    const char *end = memchr(line.bytes, ']', line.length);
    Text name = text_trim(text_between(line.bytes + 1, end ? end : text_end(line)));
    if (text_starts_with(name, "profile "))
        name = text_trim(text_from(name, strlen("profile ")));
    return text_is(name, profile->name);
}

static void parse_profile(char *rest, Profile *profile, Arena *arena) {
    bool is_inside = false;
    for (char *start; (start = strsep(&rest, "\n"));) {
        Text line = text_of(start);
        line = text_trim(text_from(line, text_starts_with(line, "\xEF\xBB\xBF") ? 3 : 0));
        const char *equals = memchr(line.bytes, '=', line.length);
        if (text_starts_with(line, "[")) {
            profile->exists |= is_inside = is_heading_of(line, profile);
        } else if (is_inside && equals) {
            char *key = arena_string(arena, text_trim(text_between(line.bytes, equals)));
            for (char *at = key; *at; at++)
                *at = (char)(is_letter(*at) ? *at | 0x20 : *at);
            Text value = text_trim(text_between(equals + 1, text_end(line)));
            map_put(&profile->values, text_of(key), arena_string(arena, value), arena);
        }
    }
}

static bool read_profile(const char *path, const char *usual_name, Profile *profile, Arena *arena,
                         Error *err) {
    if (!path && variable("HOME"))
        path = arena_printf(arena, "%s/.aws/%s", variable("HOME"), usual_name);
    Buffer text = {0};
    bool ok = !path || !file_exists(path) || file_read(path, &text, err);
    parse_profile(buffer_finish(&text, arena), profile, arena);
    return ok;
}

static bool find_keys(Url url, const Profile *profile, S3Account *account, Arena *arena,
                      Error *err) {
    const S3Account sources[] = {
        {either(url_unescape(url.user, arena), NULL),
         either(url_unescape(url.password, arena), NULL)},
        {setting("fs.s3a.access.key"), setting("fs.s3a.secret.key"),
         setting("fs.s3a.session.token")},
        {setting("fs.s3n.awsAccessKeyId"), setting("fs.s3n.awsSecretAccessKey")},
        {setting("fs.s3.awsAccessKeyId"), setting("fs.s3.awsSecretAccessKey")},
        {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
         variable("AWS_SESSION_TOKEN")},
        {value_in(profile, "aws_access_key_id"), value_in(profile, "aws_secret_access_key"),
         value_in(profile, "aws_session_token")},
    };
    *account = (S3Account){0};
    for (size_t i = 0; i < COUNT_OF(sources) && !account->key && !account->secret; i++)
        *account = sources[i];
    if (!account->key != !account->secret)
        return error_set(err, ERROR_IO, NO_SPAN, "S3 was given %s",
                         account->key ? "an access key but no secret key"
                                      : "a secret key but no access key");
    const char **parts[] = {&account->key, &account->secret, &account->token};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        /* Keys that were read from a file often keep its line break. */
        if (*parts[i] &&
            strpbrk(*parts[i] = arena_string(arena, text_trim(text_of(*parts[i]))), "\r\n"))
            return error_set(err, ERROR_IO, NO_SPAN, "a key or token for S3 holds a line break");
    }
    return true;
}

bool s3_is_name(Text name) {
    for (size_t i = 0; i < name.length; i++)
        if (!is_word_char(name.bytes[i]) && name.bytes[i] != '-' && name.bytes[i] != '.')
            return false;
    return name.length > 0;
}

bool s3_account_find(Url url, S3Account *account, Arena *arena, Error *err) {
    is_used = true;
    Profile profile = {either(variable("AWS_PROFILE"), "default")};
    if (!read_profile(variable("AWS_CONFIG_FILE"), "config", &profile, arena, err) ||
        !read_profile(variable("AWS_SHARED_CREDENTIALS_FILE"), "credentials", &profile, arena,
                      err) ||
        !find_keys(url, &profile, account, arena, err))
        return false;
    if (!profile.exists && strcmp(profile.name, "default") != 0)
        return error_set(err, ERROR_IO, NO_SPAN, "AWS_PROFILE names \"%s\", which does not exist",
                         profile.name);
    account->ca_bundle = either(variable("AWS_CA_BUNDLE"), value_in(&profile, "ca_bundle"));
    account->endpoint =
        either(either(setting("fs.s3a.endpoint"), variable("AWS_ENDPOINT_URL_S3")),
               either(variable("AWS_ENDPOINT_URL"), value_in(&profile, "endpoint_url")));
    account->region = either(either(setting("fs.s3a.endpoint.region"), variable("AWS_REGION")),
                             either(variable("AWS_DEFAULT_REGION"), value_in(&profile, "region")));
    account->region = either(account->region, "us-east-1");
    if (!s3_is_name(text_of(account->region)))
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is not the name of a region",
                         account->region);
    return s3_is_name(url.host) ||
           error_set(err, ERROR_IO, NO_SPAN, "an S3 location must start with a bucket's name");
}

bool s3_account_export(Map *variables, Arena *arena, Error *err) {
    S3Account account;
    if (!is_used)
        return true;
    if (!s3_account_find(url_split("s3://any"), &account, arena, err))
        return false;
    const char *const pairs[][2] = {
        {"AWS_ACCESS_KEY_ID", account.key},
        {"AWS_SECRET_ACCESS_KEY", account.secret},
        {"AWS_SESSION_TOKEN", account.key ? either(account.token, "") : NULL},
        {"AWS_PROFILE", account.key ? "" : NULL},
        {"AWS_REGION", account.region},
        {"AWS_ENDPOINT_URL_S3", account.endpoint},
        {"AWS_CA_BUNDLE", account.ca_bundle},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][1])
            map_put(variables, text_of(pairs[i][0]), pairs[i][1], arena);
    return true;
}

const char *s3_bucket_url(const S3Account *account, Text bucket, Arena *arena) {
    const char *endpoint = account->endpoint, *region = account->region;
    if (endpoint)
        return arena_printf(arena, "%s%s%s%.*s", location_scheme(endpoint).length ? "" : "https://",
                            endpoint, text_ends_with(text_of(endpoint), "/") ? "" : "/",
                            TEXT_ARGS(bucket));
    const char *domain = text_starts_with(text_of(region), "cn-") ? "com.cn" : "com";
    const char *name = arena_string(arena, bucket);
    /* Amazon's certificates cover one label of a host's name, which has no capitals. */
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return arena_printf(arena, "https://s3.%s.amazonaws.%s/%s", region, domain, name);
    return arena_printf(arena, "https://%s.s3.%s.amazonaws.%s", name, region, domain);
}
