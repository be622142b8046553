// flags: -Xbatch -Xms256m -XX:PerMethodRecompilationCutoff=8 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Workout::*Step

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

// Traps and recompiles in many shapes, in its own code and in the JDK's. It idles after `ready`,
// works once a line arrives on stdin, prints `done`, and exits at the next line. Compilations of
// `begin` and `end` mark that work in the JVM's log. Outside it, only native methods run.
public class Workout {
    static final int PHASES = 12, CALLS = 6000, LAST_CALLS = 50, STUCK = 20;
    static final Pattern WORD = Pattern.compile("([a-z]+)(\\d*)|\\p{L}+");
    static final String[] TEXTS = {"abc", "abc123", "", "\u65e5\u672c", "12", "a-b"};
    static final Map<String, Object> table = new TreeMap<>();
    static final int[] cells = new int[8];
    static long sink;
    static Shape shape = new Shape();

    static class Shape {
        int sides() { return 0; }
    }

    static class Square extends Shape {
        int sides() { return 4; }
    }

    static void begin() {}

    static void end() {}

    static long inner(int phase, long x) {
        if (phase == 2) x += 1234567890123L;
        if (phase == 4) x += (long) (x * 2.5);
        if (phase == 6) x += "needle".length();
        if (phase == STUCK) x += cells[(int) x & 7] + 70000;
        return x;
    }

    static long middle(int phase, long x) {
        return inner(phase, x) + inner(phase + 1, x);
    }

    // Uses up its recompilations, so that its last branches stick.
    static long ladderStep(int phase, long x) {
        if (phase == 7) x = Math.max(x, -300);
        if (phase == 8) x ^= sink;
        if (phase == 30) x -= table.size();
        if (phase == 40) x <<= 3;
        return middle(phase, x);
    }

    static int switchStep(int phase, Object value) {
        switch (phase * 1000) {
            case 0: return value.hashCode();
            case 3000: return value instanceof Long ? 1 : 2;
            case 5000: return ((Number) value).intValue();
            default: break;
        }
        switch (phase) {
            case 1: return 10;
            case 2: return 20;
            case 4: return 30;
            default: return value.toString().length();
        }
    }

    // Loses its code to class loading, with no trap.
    static int shapeStep() {
        return shape.sides();
    }

    static void library(int phase, int i) {
        String text = TEXTS[i % (1 + phase / 2)];
        sink += WORD.matcher(text).matches() ? 1 : 0;
        table.put(text + i % (1 + phase * 9), text);
        sink += BigDecimal.valueOf(i * (1L << 4 * phase), phase % 3).toString().length();
        sink += IntStream.range(0, phase % 4).map(n -> phase > 5 ? n * i : n).sum();
    }

    static void work() throws ClassNotFoundException {
        for (int phase = 0; phase < PHASES; phase++) {
            for (int i = 0; i < (phase < 8 ? 3 * CALLS : LAST_CALLS); i++) {
                sink += ladderStep(phase, i) + shapeStep();
                sink += switchStep(phase, phase < 2 ? (Object) (i & 63) : (Object) (long) (i & 63));
            }
            for (int i = 0; i < CALLS / 4; i++) {
                library(phase, i);
            }
            if (phase == 3) {
                Class.forName("Workout$Square");
            }
        }
        for (int i = 0; i < 3 * CALLS + LAST_CALLS; i++) {
            sink += ladderStep(i < 3 * CALLS ? 0 : STUCK, i);
        }
    }

    public static void main(String[] args) throws IOException, ClassNotFoundException {
        FileInputStream in = new FileInputStream(FileDescriptor.in);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] done = "done\n".getBytes(), input = new byte[1];
        in.read(input, 0, 0); // linking a native method runs Java code
        out.write("ready\n".getBytes());
        in.read(input, 0, 1);
        for (int i = 0; i < 1000; i++) {
            begin();
        }
        work();
        for (int i = 0; i < 1000; i++) {
            end();
        }
        out.write(done);
        in.read(input, 0, 1);
    }
}
