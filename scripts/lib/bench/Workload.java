import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;

// A JVM of a chosen size that traps on command. Arguments: THREADS STUCK_SITES OTHER_METHODS.
// For each number N on stdin, each thread takes N traps at each site. Then it prints `ready`.
public class Workload {
    static final int CALLS_FOR_C1 = 400, CALLS_FOR_C2 = 20_000;
    static final int ONE_C2_IN = 10; // about as in Trino
    static final int STUCK_PHASE = 3;
    static final List<IntUnaryOperator> stuck = new ArrayList<>(), others = new ArrayList<>();

    // With the cutoff at 3, two phases cause a recompilation, and then the last traps for ever.
    public static class Ladder implements IntUnaryOperator {
        public int applyAsInt(int phase) {
            if (phase == 0) {
                return 11;
            } else if (phase == 1) {
                return 23;
            } else if (phase == 2) {
                return 37;
            }
            return 41;
        }
    }

    static IntUnaryOperator newClass(byte[] file) throws ReflectiveOperationException {
        return (IntUnaryOperator) MethodHandles.lookup()
                .defineHiddenClass(file, true, MethodHandles.Lookup.ClassOption.STRONG)
                .lookupClass().getConstructor().newInstance();
    }

    static void call(IntUnaryOperator ladder, int phase, int times) {
        for (int i = 0; i < times; i++) {
            ladder.applyAsInt(phase);
        }
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]);
        byte[] file = Workload.class.getResourceAsStream("Workload$Ladder.class").readAllBytes();
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            stuck.add(newClass(file));
            for (int phase = 0; phase < STUCK_PHASE; phase++) {
                call(stuck.get(i), phase, CALLS_FOR_C2);
            }
        }
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
            others.add(newClass(file));
            call(others.get(i), 0, i % ONE_C2_IN == 0 ? CALLS_FOR_C2 : CALLS_FOR_C1);
        }

        var pool = Executors.newFixedThreadPool(threads);
        var everyThread = new CyclicBarrier(threads);
        var commands = new BufferedReader(new InputStreamReader(System.in));
        for (String line = "0"; line != null; line = commands.readLine()) {
            int traps = Integer.parseInt(line);
            Callable<Integer> task = () -> {
                stuck.forEach(ladder -> call(ladder, STUCK_PHASE, traps));
                return everyThread.await();
            };
            pool.invokeAll(Collections.nCopies(threads, task));
            System.out.println("ready");
        }
        pool.shutdown();
    }
}
