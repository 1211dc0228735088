#include "checks.h"
#include "courier.h"

struct Codec {
    jmp_buf escape;
    bool has_escape, has_failed, is_decoder;
    int notes;
    void *io;
    CodecChannel read;
};

struct Notes {
    const Codec *codec;
    int records;
};

jmp_buf *codec_jump_buffer(Codec *codec, size_t size)
{
    codec->has_escape = size == sizeof(jmp_buf);
    return &codec->escape;
}

Codec *codec_create_decoder(void)
{
    Codec *codec = calloc(1, sizeof *codec);
    codec->is_decoder = true;
    return codec;
}

Codec *codec_create_encoder(void)
{
    return calloc(1, sizeof(Codec));
}

Notes *codec_create_notes(const Codec *codec)
{
    Notes *notes = calloc(1, sizeof *notes);
    notes->records = codec->notes;
    return notes;
}

void codec_destroy_notes(const Codec *codec, Notes **notes)
{
    if (!notes || !*notes)
        return;
    if (codec->has_failed)
        REACHED(released_after_jump);
    free(*notes);
    *notes = NULL;
}

void codec_destroy_decoder(Codec **codec, Notes **notes)
{
    MISUSED_IF(!(*codec)->is_decoder);
    codec_destroy_notes(*codec, notes);
    free(*codec);
    *codec = NULL;
}

void codec_destroy_encoder(Codec **codec, Notes **notes)
{
    MISUSED_IF((*codec)->is_decoder);
    codec_destroy_notes(*codec, notes);
    free(*codec);
    *codec = NULL;
}

void codec_decoder_pull_by(Codec *codec, void *io, CodecChannel read_fn)
{
    codec->io = io;
    codec->read = read_fn;
}

static void refuse(Codec *codec)
{
    codec->has_failed = true;
    if (codec->has_escape)
        longjmp(codec->escape, 1);
    abort();
}

/* It reads until it meets the last record, so a callback that has no more must not return. */
void codec_decoder_run(Codec *codec, Notes *notes)
{
    MISUSED_IF(codec->has_failed || !codec->is_decoder);
    for (unsigned char tag = 0; tag != '.'; notes->records++) {
        codec->read(codec, &tag, 1);
        if (tag > '9')
            refuse(codec);
        if (tag == '0' && notes->records > 0 && notes->records < 9)
            REACHED(second_record);
    }
}

struct Machine {
    void (*panic)(const char *message);
    bool has_panicked;
};

Machine *machine_new(void)
{
    return calloc(1, sizeof(Machine));
}

void machine_on_panic(Machine *machine, void (*panic)(const char *message))
{
    machine->panic = panic;
}

static void panic(Machine *machine, const char *message)
{
    machine->has_panicked = true;
    if (machine->panic)
        machine->panic(message);
    abort();
}

void machine_load(Machine *machine, const char *program)
{
    MISUSED_IF(machine->has_panicked);
    if (*program > '9')
        panic(machine, "no such instruction");
}

void machine_free(Machine *machine)
{
    if (machine->has_panicked)
        REACHED(released_after_panic);
    free(machine);
}
