// flags: -Xbatch -XX:PerMethodRecompilationCutoff=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,TwoStorms::*ften

import java.io.IOException;

// Two cutoff loops, one with four times the traps of the other. A line on stdin ends both.
public class TwoStorms {
    static int sink;

    static int often(int phase) {
        return phase == 0 ? 5 : phase == 1 ? 6 : phase == 2 ? 7 : 8;
    }

    static int lessOften(int phase) {
        return phase == 0 ? 1 : phase == 1 ? 2 : phase == 2 ? 3 : 4;
    }

    static void batch(int phase) {
        for (int i = 0; i < 250; i++) {
            sink += often(phase) + often(phase) + often(phase) + often(phase) + lessOften(phase);
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int phase = 0; phase < 3; phase++) {
            for (int i = 0; i < 800; i++) {
                batch(phase);
            }
        }
        Thread storm = new Thread(() -> {
            while (!Thread.interrupted()) {
                batch(3);
            }
        }, "storm");
        storm.setDaemon(true);
        storm.start();
        System.out.println("ready");
        System.in.read();
        storm.interrupt();
        Thread.sleep(1000L * Integer.parseInt(args[0]));
    }
}
