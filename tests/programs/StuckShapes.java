// flags: -Xbatch -XX:PerMethodRecompilationCutoff=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,StuckShapes$*::step -XX:CompileCommand=dontinline,StuckShapes::lambda*

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.Map;

// Cutoff loops in several kinds of code. Arguments: SECONDS [SHAPE...]; all shapes by default.
// Phases 1 and 2 cause a recompilation each, and phase 3 sticks. After `ready` it prints
// `result SHAPE SUM` for each, and exits with status 1 if a later batch gives another sum.
// JDK 8 compiles every arm of a switch, so TableSwitch and LookupSwitch do not stick there.
public class StuckShapes {
    public interface Shape {
        int step(int phase, int x);
    }

    static final int BATCH = 1000, STUCK = 3;

    static class TableSwitch implements Shape {
        public int step(int phase, int x) {
            int y = phase < 1 ? x : phase < 2 ? x + 1 : x + 2;
            switch (phase / STUCK * 3 + x % 3) {
                case 0: return y + 1;
                case 1: return y * 3;
                case 2: return y ^ 0x55;
                case 3: return y - 7;
                case 4: return y << 2;
                default: return -y;
            }
        }
    }

    static class LookupSwitch implements Shape {
        public int step(int phase, int x) {
            int y = phase < 1 ? x : phase < 2 ? x + 3 : x + 4;
            switch (phase / STUCK * 5000 + x % 2 * 1000) {
                case 0: return y + 2;
                case 1000: return y * 5;
                case 5000: return y ^ 0x33;
                default: return -y;
            }
        }
    }

    static class InSwitchArm implements Shape {
        public int step(int phase, int x) {
            switch (x & 3) {
                case 0: return phase < 1 ? x : x * 7;
                case 1: return phase < 2 ? x : x >> 1;
                case 2: return phase < 3 ? x : x ^ 0x0f;
                default: return phase < 3 ? -x : x + 11;
            }
        }
    }

    static class SeveralSites implements Shape {
        public int step(int phase, int x) {
            int y = phase < 1 ? x : x + 3;
            y = phase < 2 ? y : y * 9;
            int lane = phase / STUCK << x % 3;
            if ((lane & 1) != 0) {
                y += 100;
            }
            if ((lane & 2) != 0) {
                y ^= 200;
            }
            if ((lane & 4) != 0) {
                y -= 300;
            }
            return y;
        }
    }

    // C2 fuses the two tests into one, whose reason is not unstable_if.
    static class FusedBranches implements Shape {
        final int[] table = new int[BATCH];

        public int step(int phase, int x) {
            int y = phase < 1 ? x : x + 5;
            y = phase < 2 ? y : y * 11;
            int index = x + phase / STUCK * BATCH, length = table.length;
            if (index < 0 || index >= length) {
                return y - index;
            }
            return y;
        }
    }

    // One branch is stuck in the code of two methods.
    static int shared(int phase, int x) {
        return phase < STUCK ? x : x * 13;
    }

    static class FirstCaller implements Shape {
        public int step(int phase, int x) {
            return shared(phase, phase < 1 ? x : phase < 2 ? x + 1 : x + 2);
        }
    }

    static class SecondCaller implements Shape {
        public int step(int phase, int x) {
            return shared(phase, phase < 1 ? x : phase < 2 ? x - 1 : x - 2);
        }
    }

    public static class Hidden implements Shape {
        public int step(int phase, int x) {
            return phase == 0 ? x + 4 : phase == 1 ? x * 15 : phase == 2 ? x ^ 0x77 : x - 17;
        }
    }

    static byte[] classFile(String name) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = StuckShapes.class.getResourceAsStream(name + ".class")) {
            for (int next; (next = in.read()) >= 0; ) {
                bytes.write(next);
            }
        }
        return bytes.toByteArray();
    }

    static Class<?> defineHidden(byte[] bytes) throws Exception {
        try {
            Object none = Array.newInstance(Class.forName("java.lang.invoke.MethodHandles$Lookup$ClassOption"), 0);
            return ((MethodHandles.Lookup) MethodHandles.Lookup.class
                    .getMethod("defineHiddenClass", byte[].class, boolean.class, none.getClass())
                    .invoke(MethodHandles.lookup(), bytes, true, none)).lookupClass();
        } catch (ClassNotFoundException beforeJdk15) {
            Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            return (Class<?>) unsafe.getType()
                    .getMethod("defineAnonymousClass", Class.class, byte[].class, Object[].class)
                    .invoke(unsafe.get(null), StuckShapes.class, bytes, null);
        }
    }

    static Shape create(String name) throws Exception {
        if (name.equals("Lambda")) {
            return (phase, x) -> phase == 0 ? x + 6 : phase == 1 ? x * 19 : phase == 2 ? ~x : x - 21;
        }
        String className = "StuckShapes$" + name;
        Class<?> type = name.equals("Hidden") ? defineHidden(classFile(className)) : Class.forName(className);
        return (Shape) type.getDeclaredConstructor().newInstance();
    }

    static int batch(Shape shape, int phase) {
        int sum = 0;
        for (int i = 0; i < BATCH; i++) {
            sum = sum * 31 + shape.step(phase, i);
        }
        return sum;
    }

    static void train(Shape shape) {
        for (int phase = 0; phase < STUCK; phase++) {
            for (int i = 0; i < 40; i++) {
                batch(shape, phase);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String[] names = args.length > 1 ? java.util.Arrays.copyOfRange(args, 1, args.length)
                : new String[] {"TableSwitch", "LookupSwitch", "InSwitchArm", "SeveralSites",
                        "FusedBranches", "FirstCaller", "SecondCaller", "Hidden", "Lambda"};
        Map<String, Shape> shapes = new LinkedHashMap<>();
        for (String name : names) {
            shapes.put(name, create(name));
            train(shapes.get(name));
        }
        System.out.println("ready");

        Shape[] all = shapes.values().toArray(new Shape[0]);
        int[] sums = new int[all.length];
        for (int i = 0; i < all.length; i++) {
            sums[i] = batch(all[i], STUCK);
            System.out.println("result " + names[i] + " " + sums[i]);
        }
        for (int tick = 0; tick < 2 * Integer.parseInt(args[0]); tick++) {
            long start = System.nanoTime(), calls = 0, elapsed;
            do {
                for (int i = 0; i < all.length; i++, calls += BATCH) {
                    if (batch(all[i], STUCK) != sums[i]) {
                        System.out.println("wrong result in " + names[i]);
                        System.exit(1);
                    }
                }
            } while ((elapsed = System.nanoTime() - start) < 500_000_000L);
            System.out.println("ns_per_call " + elapsed / calls);
        }
    }
}
