/* s3_account.h: where a bucket is, and who we are to it.
 * Each fact comes from the first of these that has it: the location, Hadoop's settings in the
 * script, AWS's environment variables, and the profile in AWS's credentials and config files. No
 * other host is ever asked. With no key, requests are anonymous. */
#pragma once

#include "base/map.h"
#include "io/transport/location.h"

/* Any but `region` may be NULL. */
typedef struct S3Account {
    const char *key, *secret, *token;
    const char *region, *endpoint, *ca_bundle;
} S3Account;

bool s3_account_find(Url url, S3Account *account, Arena *arena, Error *err);

/* If this process has used S3, adds the variables that give another the same account. An empty
 * value stands for none. */
bool s3_account_export(Map *variables, Arena *arena, Error *err);

/* The URL to which "/" and a key are added. */
const char *s3_bucket_url(const S3Account *account, Text bucket, Arena *arena);

/* Whether it may stand in a host's name, as a bucket's or a region's name does. */
bool s3_is_name(Text name);
