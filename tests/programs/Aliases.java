// flags: -Xbatch -Xmx128m -XX:-OmitStackTraceInFastThrow -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*Hot*::applyAsInt

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.function.ToIntFunction;

// Three copies of one class keep trapping: two of one name, and a hidden one, whose name it prints.
// Each has a thread: one with a long name, one with a non-Latin name, and one that is renamed, with
// a line `renamed NAME`, three times a second. The collector moves those names meanwhile.
public class Aliases {
    static final URL[] PATH = {Aliases.class.getProtectionDomain().getCodeSource().getLocation()};
    static volatile int sink;

    public static class Hot implements ToIntFunction<Object> {
        public int applyAsInt(Object values) {
            try {
                return ((int[]) values).length;
            } catch (NullPointerException e) {
                return 0;
            }
        }
    }

    static Class<?> namesake() throws Exception {
        return new URLClassLoader(PATH, null).loadClass("Aliases$Hot");
    }

    static Class<?> hidden() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Aliases.class.getResourceAsStream("Aliases$Hot.class")) {
            for (int next; (next = in.read()) >= 0; ) {
                bytes.write(next);
            }
        }
        try {
            Object options = Array.newInstance(
                    Class.forName("java.lang.invoke.MethodHandles$Lookup$ClassOption"), 0);
            Object lookup = MethodHandles.Lookup.class
                    .getMethod("defineHiddenClass", byte[].class, boolean.class, options.getClass())
                    .invoke(MethodHandles.lookup(), bytes.toByteArray(), true, options);
            return ((MethodHandles.Lookup) lookup).lookupClass();
        } catch (ClassNotFoundException beforeJdk15) {
            Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            return (Class<?>) unsafe.getType()
                    .getMethod("defineAnonymousClass", Class.class, byte[].class, Object[].class)
                    .invoke(unsafe.get(null), Aliases.class, bytes.toByteArray(), null);
        }
    }

    static void call(ToIntFunction<Object> hot, Object values, int times) {
        for (int i = 0; i < times; i++) {
            sink += hot.applyAsInt(values);
        }
    }

    @SuppressWarnings("unchecked")
    static Thread keepTrapping(Class<?> copy, String name) throws Exception {
        ToIntFunction<Object> hot = (ToIntFunction<Object>) copy.getConstructor().newInstance();
        call(hot, new int[3], 30_000);
        call(hot, null, 20_000);
        Thread thread = new Thread(() -> {
            while (true) {
                call(hot, null, 50);
                java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Class<?> hidden = hidden();
        keepTrapping(namesake(), String.join("-", Collections.nCopies(40, "caf\u00e9")));
        keepTrapping(namesake(), "\u043f\u043e\u0442\u043e\u043a \u7dda \ud83d\udd25");
        Thread renamed = keepTrapping(hidden, "task-0");
        System.out.println("hidden " + hidden.getName());
        System.out.println("ready");
        for (int task = 1; task <= 3 * Integer.parseInt(args[0]); task++) {
            renamed.setName("task-" + task);
            System.out.println("renamed task-" + task);
            System.gc();
            Thread.sleep(333);
        }
    }
}
