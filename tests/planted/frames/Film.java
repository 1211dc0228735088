package org.example.frames;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** "FILM", and then records that each have a tag, a length of two bytes and a body. */
public final class Film {
  private static final int MAGIC = 0x46494C4D;

  private final int[] palette = new int[16];
  private final List<byte[]> frames = new ArrayList<>();
  private int rate = 25;
  private int[] canvas = {};

  private Film() {}

  /** Reads to the end of the stream. */
  public static Film read(InputStream in) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(in.readAllBytes());
    if (bytes.remaining() < 4 || bytes.getInt() != MAGIC) {
      throw new IOException("not a film");
    }
    Film film = new Film();
    while (bytes.remaining() >= 3) {
      byte tag = bytes.get();
      int length = bytes.getShort();
      if (length > bytes.remaining()) {
        throw new IOException("a record is cut short");
      }
      film.take(tag, length, bytes);
    }
    return film;
  }

  private void take(byte tag, int length, ByteBuffer bytes) throws IOException {
    if (tag == 'F') {
      addFrame(length, bytes);
    } else if (tag == 'P' && length == 2) {
      setColour(bytes.get() & 0xFF, bytes.get());
    } else if (tag == 'R' && length == 1) {
      rate = bytes.get();
    } else if (tag == 'C' && length == 4) {
      resize(bytes.getInt());
    } else if (tag == 'A' && length == 1) {
      align(bytes.get() & 0x7F, bytes);
    } else {
      throw new IOException("an unknown record");
    }
  }

  private void addFrame(int length, ByteBuffer bytes) throws IOException {
#ifndef BUG_negative_length
    if (length < 0) {
      throw new IOException("a negative length");
    }
#endif
    byte[] frame = new byte[length];
    bytes.get(frame);
    frames.add(frame);
  }

  private void setColour(int index, int colour) throws IOException {
#ifndef BUG_palette_index
    if (index >= palette.length) {
      throw new IOException("no such colour");
    }
#endif
    palette[index] = colour;
  }

  private void resize(int pixels) throws IOException {
#ifdef BUG_huge_canvas
    if (pixels < 0) {
#else
    if (pixels < 0 || pixels > 1 << 12) {
#endif
      throw new IOException("a bad size");
    }
    canvas = new int[pixels];
  }

  private static void align(int unit, ByteBuffer bytes) {
    int next = 0;
#ifdef BUG_endless_alignment
    while (next < bytes.position()) {
#else
    while (next < bytes.position() && unit > 0) {
#endif
      next += unit;
    }
    bytes.position(Math.min(Math.max(next, bytes.position()), bytes.limit()));
  }

  public int seconds() {
#ifdef BUG_rate_of_zero
    return frames.size() / rate;
#else
    return rate == 0 ? 0 : frames.size() / rate;
#endif
  }

  public int pixels() {
    return canvas.length;
  }

  /** The caller keeps within the frames. */
  public byte[] frame(int number) {
    return frames.get(number).clone();
  }
}
