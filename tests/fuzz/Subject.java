import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

// A small JVM with a little of all that the reader reads: stuck, inlined and OSR code, each kind of
// operand near a trap, and threads with names in both encodings. It idles until stdin ends.
public class Subject {
    static long total;
    static Object label;
    double weight = 1.5;
    final int[] table = new int[8];

    int pick(int phase, int x) {
        switch (phase) {
            case 0: return table[x & 7];
            case 1: return x + 100_000;
            case 2: return (int) (weight * 2.25);
            default: break;
        }
        switch (x) {
            case 10: label = "ten"; return 1;
            case 5000: label = Subject.class; return 2;
            default: return x;
        }
    }

    int step(int phase, int x) {
        IntUnaryOperator twice = y -> 2 * y;
        if (phase > 8) {
            label = new int[x][2];
            total += 12_345_678_901L;
        }
        if (label instanceof Runnable) {
            label = "phase " + phase;
        }
        x += 1000;
        return twice.applyAsInt(pick(phase, x));
    }

    public static void main(String[] args) throws Exception {
        Subject subject = new Subject();
        for (int phase = 0; phase < 4; phase++) {
            for (int i = 0; i < 100_000; i++) {
                total += subject.step(phase, i);
            }
        }
        Thread waiter = new Thread(() -> {
            System.out.println("ready");
            while (true) {
                LockSupport.park();
            }
        }, "\u6f22\u5b57 \ud83d\ude00");
        waiter.setDaemon(true);
        waiter.start();
        System.in.read();
    }
}
