// flags: -Xbatch -Xmx128m -XX:+UnlockExperimentalVMOptions -XX:+UseZGC -XX:-OmitStackTraceInFastThrow -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,MovedNames::length

import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;

// After a line on stdin, it has the collector move the names of twenty threads, and fills their old
// places with other strings. Only then do those threads trap. Nothing uses the names meanwhile.
public class MovedNames {
    static final int THREADS = 20;
    static volatile Object sink;

    static int length(int[] values) {
        try {
            return values.length;
        } catch (NullPointerException e) {
            return 0;
        }
    }

    static void litter(int strings) {
        for (int i = 0; i < strings; i++) {
            sink = Integer.toString(i);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50_000; i++) {
            length(i < 30_000 ? new int[1] : null);
        }
        System.out.println("ready");
        System.in.read();
        Phaser phaser = new Phaser(THREADS + 1);
        for (int number = 0; number < THREADS; number++) {
            litter(1000 + number);
            Thread thread = new Thread(() -> {
                phaser.arriveAndAwaitAdvance();
                for (int i = 0; ; i++) {
                    length(null);
                    LockSupport.parkNanos(20_000_000);
                    if (i == 10) {
                        phaser.arrive();
                    }
                }
            }, "worker-" + number);
            thread.setDaemon(true);
            thread.start();
        }
        System.gc();
        litter(300_000);
        phaser.arriveAndAwaitAdvance();
        phaser.arriveAndAwaitAdvance();
        System.out.println("done");
        Thread.sleep(1000L * Integer.parseInt(args[0]));
    }
}
