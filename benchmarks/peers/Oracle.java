import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.*;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.*;

/** Runs Weka's classifiers on the tables and splits that weka.py sends it. */
public class Oracle {
    static final DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    static final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out));

    public static void main(String[] arguments) throws Exception {
        for (int request = in.read(); request >= 0; request = in.read()) {
            String name = in.readUTF();
            Classifier learner = Classifier.forName(name, Utils.splitOptions(in.readUTF()));
            Instances table = readTable();
            List<Instances[]> splits = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                splits.add(new Instances[] {readRows(table), readRows(table)});
            }
            if (request == 'T') {
                out.writeDouble(seconds(learner, splits, in.readDouble()));
            } else {
                for (Instances[] split : splits) writeFit(learner, split[0], split[1]);
            }
            out.flush();
        }
    }

    /** The last column is the class. A level comes as its index, and a gap as NaN. */
    static Instances readTable() throws IOException {
        int nRows = in.readInt(), nColumns = in.readInt();
        FastVector columns = new FastVector();
        for (int column = 0; column < nColumns; column++) {
            FastVector levels = new FastVector();
            for (int level = 0, n = in.readInt(); level < n; level++) levels.addElement("" + level);
            String name = "x" + column;
            columns.addElement(levels.size() > 0 ? new Attribute(name, levels) : new Attribute(name));
        }
        Instances table = new Instances("table", columns, nRows);
        table.setClassIndex(nColumns - 1);
        for (int row = 0; row < nRows; row++) {
            double[] values = new double[nColumns];
            for (int column = 0; column < nColumns; column++) values[column] = in.readDouble();
            table.add(new Instance(in.readDouble(), values));
        }
        return table;
    }

    static Instances readRows(Instances table) throws IOException {
        int count = in.readInt();
        Instances part = new Instances(table, count);
        for (int row = 0; row < count; row++) part.add(table.instance(in.readInt()));
        return part;
    }

    static void writeFit(Classifier learner, Instances train, Instances test) throws Exception {
        learner.buildClassifier(train);
        out.writeInt(learner instanceof J48 ? (int) ((J48) learner).measureTreeSize() : 0);
        for (int row = 0; row < test.numInstances(); row++) {
            Instance query = test.instance(row);
            double[] shares = learner.distributionForInstance(query);
            // Only J48 has a rule of its own for ties, and asking IBk twice is slow.
            boolean isTree = learner instanceof J48;
            out.writeDouble(isTree ? learner.classifyInstance(query) : Utils.maxIndex(shares));
            for (double share : shares) out.writeDouble(share);
        }
    }

    /** The median CPU time of this thread for one pass over the splits. */
    static double seconds(Classifier learner, List<Instances[]> splits, double budget)
            throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        List<Double> times = new ArrayList<>();
        for (double spent = 0; spent < budget || times.size() < 3; ) {
            long start = clock.getCurrentThreadCpuTime();
            for (Instances[] split : splits) {
                learner.buildClassifier(split[0]);
                for (int row = 0; row < split[1].numInstances(); row++) {
                    learner.classifyInstance(split[1].instance(row));
                }
            }
            times.add((clock.getCurrentThreadCpuTime() - start) / 1e9);
            spent += times.get(times.size() - 1);
        }
        Collections.sort(times);
        return times.get(times.size() / 2);
    }
}
