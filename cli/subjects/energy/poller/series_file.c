#include "cli/subjects/energy/poller/series_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/base/files.h"
#include "common/text.h"

#define MAX_PROBLEM_BYTES (2 * KIB)

static struct file_header *header_of(const struct series_file *file)
{
    return (struct file_header *)file->bytes;
}

static size_t count_readings(const struct series_file *file)
{
    return file->series->used_bytes / file->series->record_bytes;
}

static struct energy_reading *reading_at(const struct series_file *file, size_t index)
{
    return (struct energy_reading *)((char *)(file->series + 1) + index * file->series->record_bytes);
}

static void set_count(struct series_file *file, size_t count)
{
    __atomic_store_n(&file->series->used_bytes, count * file->series->record_bytes, __ATOMIC_SEQ_CST);
}

/* Returns NULL with errno set, and nothing left behind. */
static char *map_new_file(const char *path, size_t bytes)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        return NULL;
    /* On a full disk this fails, where the first store would raise SIGBUS. */
    bool has_room = pwrite(fd, (char[4 * KIB]){0}, 4 * KIB, 0) > 0 && ftruncate(fd, (off_t)bytes) == 0;
    char *mapped = has_room ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    int error = errno;
    close(fd);
    if (mapped == MAP_FAILED)
        unlink(path);
    errno = error;
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* With a scratch folder, a link in the profile's folder leads to the live file. */
static int create_numbered(struct series_file *file, const struct series_plan *plan, const char *scratch,
                           unsigned number)
{
    struct text host = TEXT(128);

    text_add_file_name(&host, plan->process->host);
    free(file->path);
    free(file->live_path);
    file->path = format_string("%s/%s.energy.%u" FILE_SUFFIX, plan->folder, host.chars, number);
    file->live_path = format_string("%s/%s", scratch ? scratch : plan->folder, base_name(file->path));
    file->bytes = map_new_file(file->live_path, file->mapped_bytes);
    if (!file->bytes)
        return errno;
    if (strcmp(file->path, file->live_path) == 0 || symlink(file->live_path, file->path) == 0)
        return 0;
    int error = errno;
    munmap(file->bytes, file->mapped_bytes);
    unlink(file->live_path);
    return error;
}

static int create_in(struct series_file *file, const struct series_plan *plan, const char *scratch)
{
    int error = EEXIST;

    for (unsigned number = 1; error == EEXIST; number++)
        error = create_numbered(file, plan, scratch, number);
    return error;
}

static void *add_block(struct series_file *file, enum block_kind kind, size_t record_bytes, size_t count)
{
    struct block_header *block = (struct block_header *)(file->bytes + header_of(file)->used_bytes);
    size_t bytes = record_bytes * count;

    *block = (struct block_header){kind, record_bytes, 0, round_up(bytes, BLOCK_ALIGNMENT), bytes};
    header_of(file)->used_bytes += sizeof *block + block->capacity_bytes;
    return block + 1;
}

static void lay_out(struct series_file *file, const struct series_plan *plan)
{
    size_t problem_bytes = plan->problem ? strnlen(plan->problem, MAX_PROBLEM_BYTES) : 0;

    *header_of(file) = (struct file_header){FILE_MAGIC, FILE_VERSION, FILE_IS_LIVE, sizeof *header_of(file)};
    file->process = add_block(file, BLOCK_PROCESS, sizeof *file->process, 1);
    *file->process = *plan->process;
    file->energy = add_block(file, BLOCK_ENERGY, sizeof *file->energy, 1);
    file->energy->interval_ns = plan->interval_ns;
    snprintf(file->energy->source, sizeof file->energy->source, "%s",
             plan->problem ? "" : plan->source->name);
    if (plan->problem)
        memcpy(add_block(file, BLOCK_NOTE, 1, problem_bytes), plan->problem, problem_bytes);
    file->domains = add_block(file, BLOCK_ENERGY_DOMAINS, sizeof *file->domains, file->domain_count);
    for (size_t i = 0; i < file->domain_count; i++)
        file->domains[i] = plan->source->domains.items[i].record;
    file->series =
        (struct block_header *)add_block(file, BLOCK_ENERGY_SERIES, energy_reading_bytes(file->domain_count),
                                         MAX_ENERGY_READINGS) -
        1;
    set_count(file, 0);
}

int series_file_create(struct series_file *file, const struct series_plan *plan)
{
    const size_t room_before_series = 8 * KIB + MAX_PROBLEM_BYTES, domains = plan->source->domains.count;

    *file = (struct series_file){.mapped_bytes =
                                     room_before_series + MAX_ENERGY_READINGS * energy_reading_bytes(domains),
                                 .domain_count = domains};
    int error = plan->scratch && create_in(file, plan, plan->scratch) == 0 ? 0 : create_in(file, plan, NULL);
    if (error)
        file->bytes = NULL;
    else
        lay_out(file, plan);
    return error;
}

#define MOVED(pointer, from, to) ((void *)((to)->bytes + ((char *)(pointer) - (from)->bytes)))

/* Into a new file, since a kill halfway would spoil this one. */
static void thin(struct series_file *file)
{
    SCOPED char *path = format_string("%s.part", file->live_path);
    struct series_file thinned = *file;
    size_t count = count_readings(file);

    if (!(thinned.bytes = map_new_file(path, file->mapped_bytes)))
        return;
    memcpy(thinned.bytes, file->bytes, (char *)reading_at(file, 0) - file->bytes);
    thinned.process = MOVED(file->process, file, &thinned);
    thinned.energy = MOVED(file->energy, file, &thinned);
    thinned.domains = MOVED(file->domains, file, &thinned);
    thinned.series = MOVED(file->series, file, &thinned);
    for (size_t i = 0; i <= count / 2; i++)
        memcpy(reading_at(&thinned, i), reading_at(file, min_u64(2 * i, count - 1)),
               file->series->record_bytes);
    set_count(&thinned, count / 2 + 1);
    thinned.energy->interval_ns *= 2;
    thinned.energy->thinnings++;
    if (rename(path, file->live_path) != 0) {
        munmap(thinned.bytes, file->mapped_bytes);
        unlink(path);
        return;
    }
    munmap(file->bytes, file->mapped_bytes);
    *file = thinned;
}

/* The last reading gives way if it only stood in until a whole interval had passed, or if the new one is
 * so close that the power between them would be noise. */
static bool replaces_last(const struct series_file *file, uint64_t at_ns)
{
    size_t count = count_readings(file);
    uint64_t interval_ns = file->energy->interval_ns, polling_ns = interval_ns >> file->energy->thinnings;

    if (count < 2)
        return false;
    uint64_t last_ns = reading_at(file, count - 1)->at_ns;
    return count == MAX_ENERGY_READINGS || at_ns - last_ns < polling_ns / 2 ||
           last_ns - reading_at(file, count - 2)->at_ns < interval_ns - polling_ns / 2;
}

void series_file_add(struct series_file *file, uint64_t at_ns, const struct energy_value *values)
{
    if (count_readings(file) == MAX_ENERGY_READINGS)
        thin(file);
    size_t index = count_readings(file) - replaces_last(file, at_ns);
    struct energy_reading *reading = reading_at(file, index);

    set_count(file, index);
    reading->at_ns = at_ns;
    memcpy(reading->values, values, file->domain_count * sizeof *values);
    set_count(file, index + 1);
    file->process->seen_at_ns = at_ns;
}

void series_file_finish(struct series_file *file)
{
    struct file_header header = *header_of(file);
    struct block_header series = *file->series;
    char *blocks = file->bytes + sizeof header;

    file->process->ending = ENDING_EXIT;
    header.form = FILE_IS_COMPACTED;
    header.used_bytes -= series.capacity_bytes - series.used_bytes;
    series.capacity_bytes = series.used_bytes;
    const struct file_content parts[] = {{(char *)&header, sizeof header},
                                         {blocks, (char *)file->series - blocks},
                                         {(char *)&series, sizeof series},
                                         {(char *)reading_at(file, 0), series.used_bytes}};
    if (replace_file(file->path, parts, COUNT_OF(parts)) == 0 && strcmp(file->path, file->live_path) != 0)
        unlink(file->live_path);
    munmap(file->bytes, file->mapped_bytes);
    free(file->path);
    free(file->live_path);
    *file = (struct series_file){0};
}
