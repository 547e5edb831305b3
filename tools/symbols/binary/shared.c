// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary/shared.h"

struct entry {
	char *key;
	void *value; /* NULL while it is being made */
	GDestroyNotify destroy;
	size_t users;
};

static bool keeps_all;
static GMutex lock;
static GCond made;
static GHashTable *by_key, *by_value;

static void remove_entry(struct entry *entry)
{
	g_hash_table_remove(by_key, entry->key);
	g_hash_table_remove(by_value, entry->value);
	g_free(entry->key);
	g_free(entry);
}

/* The lock is dropped meanwhile, so that other binaries can be read at the same time. */
static void *make_entry(const char *key, void *(*make)(void *arg), void *arg,
			GDestroyNotify destroy)
{
	struct entry *entry = g_new(struct entry, 1);
	void *value;

	*entry = (struct entry){ g_strdup(key), NULL, destroy, 1 + keeps_all };
	g_hash_table_insert(by_key, entry->key, entry);
	g_mutex_unlock(&lock);
	value = make(arg);
	g_mutex_lock(&lock);
	entry->value = value;
	if (value)
		g_hash_table_insert(by_value, value, entry);
	else
		remove_entry(entry);
	g_cond_broadcast(&made);
	return value;
}

void *shared_acquire(const char *key, void *(*make)(void *arg), void *arg, GDestroyNotify destroy)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct entry *entry;

	if (!by_key) {
		by_key = g_hash_table_new(g_str_hash, g_str_equal);
		by_value = g_hash_table_new(NULL, NULL);
	}
	while ((entry = g_hash_table_lookup(by_key, key)) && !entry->value)
		g_cond_wait(&made, &lock);
	if (!entry)
		return make_entry(key, make, arg, destroy);
	entry->users++;
	return entry->value;
}

void shared_keep_all(bool keep)
{
	keeps_all = keep;
}

void shared_release(void *value)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct entry *entry = value ? g_hash_table_lookup(by_value, value) : NULL;

	if (entry && !--entry->users) {
		entry->destroy(value);
		remove_entry(entry);
	}
}
