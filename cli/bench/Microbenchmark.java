import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

// The JVM's half of `deoptscope bench`. It prints "bench-ready VERSION", then obeys stdin:
//   n  run the next iteration, and print "bench-ns NANOSECONDS"
//   r  repeat the last iteration from now on
// The end of stdin ends it, so it never outlives deoptscope.
// It must compile to a single class file.
public class Microbenchmark {
    static final int CALLS = 100_000;
    static double sink;

    static double hot(int iteration, double x) {
        if (iteration < 20) {
            return x * 0.5 + 1;
        } else if (iteration < 40) {
            return x * 0.25 + 2;
        } else if (iteration < 60) {
            return x * 0.75 - 3;
        } else if (iteration < 80) {
            return x * 1.5 - 4;
        } else {
            return x * 2.5 + 5;
        }
    }

    static void run(int iteration) {
        double sum = 0;
        for (int i = 0; i < CALLS; i++) {
            sum += hot(iteration, i);
        }
        sink = sum;
    }

    static void repeat(int iteration) {
        Thread thread = new Thread(() -> {
            while (true) {
                run(iteration);
            }
        }, "benchmark");
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws IOException {
        // CPU time, since on a busy machine the clock would measure the other programs.
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        System.out.println("bench-ready " + System.getProperty("java.runtime.version"));
        int iteration = 0, command;
        while ((command = System.in.read()) == 'n') {
            long start = threads.getCurrentThreadCpuTime();
            run(++iteration);
            long spent = threads.getCurrentThreadCpuTime() - start;
            System.out.println("bench-ns " + spent);
        }
        if (command == 'r') {
            repeat(iteration);
            System.in.read();
        }
    }
}
