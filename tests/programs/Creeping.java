// flags: -Xbatch -XX:PerMethodRecompilationCutoff=14 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Creeping::step

import java.io.IOException;

// `step` has been decompiled 6 times at `ready`, of the 8 at which C2 arms traps. Each line on
// stdin makes it take one more new branch; then it prints `done`.
public class Creeping {
    static int sink;

    static int step(int phase, int x) {
        if (phase == 1) x += 1;
        if (phase == 2) x *= 2;
        if (phase == 3) x ^= 3;
        if (phase == 4) x -= 4;
        if (phase == 5) x /= 5;
        if (phase == 6) x %= 6;
        if (phase == 7) x |= 7;
        return x;
    }

    static void run(int phase) {
        for (int i = 0; i < 50_000; i++) {
            sink += step(phase, i);
        }
    }

    public static void main(String[] args) throws IOException {
        int phase = 0;
        while (phase <= 6) {
            run(phase++);
        }
        System.out.println("ready");
        while (System.in.read() >= 0) {
            run(phase++);
            System.out.println("done");
        }
    }
}
